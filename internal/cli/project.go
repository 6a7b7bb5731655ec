package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/project"
)

// configPath returns the configuration's path. One given by --config is taken from the working directory or,
// if it is not there, from the root.
func (a *app) configPath() string {
	if _, err := os.Stat(a.configFile); err == nil || filepath.IsAbs(a.configFile) {
		return a.configFile
	}
	return filepath.Join(a.root, cmp.Or(a.configFile, config.DefaultPath))
}

// configInRepository returns where workflows find the configuration. For one outside the root that is the usual place.
func (a *app) configInRepository() string {
	if path, inside := a.underRoot(a.configPath()); inside {
		return path
	}
	return config.DefaultPath
}

// loadConfig reads the configuration. Called in a subfolder of a project, it says where the root is.
func (a *app) loadConfig() (*config.Config, error) {
	if _, err := os.ReadDir(a.root); err != nil {
		return nil, fmt.Errorf("-C: %w", err)
	}
	cfg, err := config.Load(a.configPath(), commands.Names()...)
	if errors.Is(err, fs.ErrNotExist) && a.configFile == "" {
		for dir, _ := filepath.Abs(a.root); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, config.DefaultPath)); err == nil {
				return nil, fmt.Errorf("no configuration at %s; the project's root is further up, so add -C %s", a.configPath(), shellescape.Quote(dir))
			}
		}
	}
	return cfg, err
}

// testConfig loads a configuration that says where the tests are.
func (a *app) testConfig() (*config.Config, error) {
	cfg, err := a.loadConfig()
	if err == nil && !cfg.HasTests() {
		return nil, config.Problems{{File: a.configPath(), Message: `tests is missing; add tests.include, a pool and a pipeline, or delete this file and let "shardline init" propose them`}}
	}
	return cfg, err
}

func (a *app) project(ctx context.Context) (*project.Project, error) {
	cfg, err := a.testConfig()
	if err != nil {
		return nil, err
	}
	p, err := project.Open(ctx, a.root, cfg)
	if err == nil {
		p.ConfigFile = a.configInRepository()
	}
	return p, err
}

// addSelectionFlags adds the flags that choose a pipeline or a part of it.
func addSelectionFlags(cmd *cobra.Command, selection *project.Selection) {
	cmd.Flags().StringVar(&selection.Pipeline, "pipeline", "", "the pipeline (default: pr, or the only one)")
	cmd.Flags().StringArrayVar(&selection.Suites, "suite", nil, "only this suite or glob; may be repeated")
	cmd.Flags().StringArrayVar(&selection.Pools, "pool", nil, "only this pool or glob; may be repeated")
}

// specs makes paths that a shell completed relative to the root, as tests are named.
func (a *app) specs(args []string) []string {
	specs := slices.Clone(args)
	for i, arg := range args {
		path, inside := a.underRoot(arg)
		if _, err := os.Stat(filepath.Join(a.root, path)); inside && err == nil {
			specs[i] = path
		}
	}
	return specs
}

// underRoot returns a path relative to the root, and whether it lies inside.
func (a *app) underRoot(path string) (relative string, inside bool) {
	root, _ := filepath.Abs(a.root)
	full, _ := filepath.Abs(path)
	relative, err := filepath.Rel(root, full)
	return relative, err == nil && filepath.IsLocal(relative)
}
