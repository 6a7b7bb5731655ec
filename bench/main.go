// Command bench replays shardline's plans and SGLang's policy side by side, in a simulation, and prints the
// figures as Markdown. It is no part of the shipped binary.
//
//	go run ./bench                                  generated workloads
//	go run ./bench -data DIR                        SGLang's suites, from tables of them
//	go run ./bench -C TREE [-config FILE]           any tree with registrations
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/shardline/shardline/bench/sim"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/internal/project/registry"
)

type options struct {
	data, tree, config, pipeline, changes string
	seed                                  uint64
}

func main() {
	var o options
	flag.StringVar(&o.data, "data", "", "a `folder` with shardline.yml, registrations.tsv and suites.tsv")
	flag.StringVar(&o.tree, "C", "", "the `root` of a tree with registrations")
	flag.StringVar(&o.config, "config", "",
		"that tree's configuration `file` (default: "+config.DefaultPath+" in it)")
	flag.StringVar(&o.pipeline, "pipeline", "", "the pipeline (default: cuda with -data, else pr or the only one)")
	flag.StringVar(&o.changes, "changes", "",
		"with -C: a tab-separated `file` of commit and path, to measure selection on")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of all chance")
	flag.Parse()
	if err := o.run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func (o options) run() error {
	if flag.NArg() > 0 || o.data != "" && o.tree != "" || o.changes != "" && o.tree == "" {
		return errors.New("give -data or -C, and -changes only with -C; see -help")
	}
	r := report{out: os.Stdout, runs: 1000, random: rand.New(rand.NewPCG(o.seed, 0))}
	fmt.Fprintf(r.out, "All figures are simulated, in minutes and device-minutes. Seed %d.\n", o.seed)
	w, tree, err := o.load()
	switch {
	case err != nil:
		return err
	case tree == nil && o.data == "":
		return r.shapes(sim.Shapes(r.random))
	}
	if err := r.workload(w); err != nil {
		return err
	}
	if o.changes != "" {
		if err := r.selection(w, tree, o.changes); err != nil {
			return err
		}
	}
	slow := w.WithSetup(13 * 60)
	slow.Name += ", with a 13-minute set-up"
	return r.shapes(append(sim.Shapes(r.random), slow))
}

func (o options) load() (w sim.Workload, tree *project.Project, err error) {
	if o.data != "" {
		w, err = sim.LoadSGLang(o.data, cmp.Or(o.pipeline, "cuda"))
	}
	if o.tree == "" {
		return w, nil, err
	}
	cfg, err := config.Load(cmp.Or(o.config, filepath.Join(o.tree, config.DefaultPath)))
	if err != nil {
		return w, nil, err
	}
	tree, err = project.Read(registry.Dir(o.tree), cfg)
	if err != nil {
		return w, nil, err
	}
	w.Request, err = tree.Request(project.Selection{Pipeline: o.pipeline})
	w.Name = "Pipeline " + w.Pipeline.Name
	return w, tree, err
}
