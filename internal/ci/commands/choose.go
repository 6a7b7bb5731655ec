package commands

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/internal/text/suggest"
	"github.com/shardline/shardline/shards"
)

// The limits of one comment.
const (
	maxSpecs     = 50
	maxFiles     = 200
	maxSpecBytes = 500
	maxWildcards = 8
)

const specForms = "paths, file names, globs or `file::Class.test`"

// A batch is what one dispatch runs.
type batch struct {
	pipeline     string
	files, pools []string
}

// groupGlob returns the spec for the tests under every directory of that name.
func groupGlob(dir string) string { return path.Clean(strings.Trim(dir, "/")) + "/**" }

// choose turns specs into as few batches as it can, and says why it leaves out any file that they fit.
// It is an error if nothing would run for one of them.
func choose(p *project.Project, specs []string) (batches []batch, leftOut []string, err error) {
	pipelines, fleet := p.Config.AllPipelines(), p.Config.Fleet()
	if main, err := p.Config.Pipeline(""); err == nil {
		pipelines = slices.Insert(pipelines, 0, main) // it wins ties
	}
	var files []string
	for _, spec := range specs {
		found, err := project.ResolveFiles([]string{spec}, p.Tests)
		if err != nil {
			return nil, nil, explain(p, spec, err)
		}
		var reasons []string
		for _, file := range found {
			if slices.ContainsFunc(pipelines, func(in shards.Pipeline) bool { return len(poolsOf(p, fleet, in, file)) > 0 }) {
				files = append(files, file)
			} else {
				reasons = append(reasons, file+": "+whyNot(p, fleet, pipelines, file))
			}
		}
		if len(reasons) == len(found) {
			return nil, nil, errors.New(strings.Join(reasons, "; "))
		}
		leftOut = append(leftOut, reasons...)
	}
	slices.Sort(files)
	if files = slices.Compact(files); len(files) > maxFiles {
		return nil, nil, fmt.Errorf("that is %d files, and a comment can ask for %d at most", len(files), maxFiles)
	}
	for len(files) > 0 {
		var best batch
		for _, pipeline := range pipelines {
			if b := batchOf(p, fleet, pipeline, files); len(b.files) > len(best.files) {
				best = b
			}
		}
		batches = append(batches, best)
		files = slices.DeleteFunc(files, func(file string) bool { return slices.Contains(best.files, file) })
	}
	return batches, leftOut, nil
}

func batchOf(p *project.Project, fleet shards.Pools, pipeline shards.Pipeline, files []string) batch {
	b := batch{pipeline: pipeline.Name}
	for _, file := range files {
		if pools := poolsOf(p, fleet, pipeline, file); len(pools) > 0 {
			b.files, b.pools = append(b.files, file), append(b.pools, pools...)
		}
	}
	slices.Sort(b.pools)
	b.pools = slices.Compact(b.pools)
	return b
}

func registrations(p *project.Project, file string) []shards.Test {
	return shards.Filter{Files: []string{file}}.Narrow(p.Tests)
}

// poolsOf returns the pools on which a pipeline runs a file.
func poolsOf(p *project.Project, fleet shards.Pools, pipeline shards.Pipeline, file string) (pools []string) {
	for _, test := range registrations(p, file) {
		if pool, err := fleet.For(test.TestID); err == nil && pipeline.Runs(test, fleet) {
			pools = append(pools, pool.Name)
		}
	}
	return pools
}

func whyNot(p *project.Project, fleet shards.Pools, pipelines []shards.Pipeline, file string) string {
	var reasons []string
	for _, test := range registrations(p, file) {
		reason := "no pipeline runs the suite " + test.Suite
		if test.Disabled != nil {
			reason = "disabled: " + *test.Disabled
		} else if i := slices.IndexFunc(pipelines, func(in shards.Pipeline) bool { return in.Selects(test.Suite) }); i >= 0 {
			_, err := fleet.For(test.TestID)
			reason = cmp.Or(pipelines[i].SkipReason(test, fleet), fmt.Sprint(err))
		}
		reasons = append(reasons, reason)
	}
	return cmp.Or(strings.Join(slices.Compact(reasons), ", "), "only other cases of this file are listed")
}

// explain improves on the error for a spec that fits no registration.
func explain(p *project.Project, spec string, err error) error {
	for _, problem := range p.Problems {
		if !problem.Warning && !problem.EntryPoint && fits(spec, problem.File) {
			return fmt.Errorf("%w; %s", err, problem)
		}
	}
	group, isGroup := strings.CutSuffix(spec, "/**")
	if !isGroup {
		return err
	}
	var dirs []string
	for _, file := range p.Files {
		dirs = append(dirs, path.Base(path.Dir(file)))
	}
	return fmt.Errorf("no directory of tests is named %q%s", group, suggest.DidYouMean(path.Base(group), slices.Compact(dirs)))
}

// fits reports whether a spec would fit the file, were it the only test.
func fits(spec, file string) bool {
	_, err := project.ResolveFiles([]string{spec}, []shards.Test{{TestID: shards.TestID{File: file}}})
	return err == nil
}

// tooIntricate keeps out the globs that take long to match.
func tooIntricate(spec string) bool {
	return len(spec) > maxSpecBytes || strings.Count(spec, "*")+strings.Count(spec, "{") > maxWildcards
}
