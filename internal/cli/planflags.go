package cli

import (
	"context"
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/history"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/internal/workspace"
	"github.com/shardline/shardline/shards"
)

// planFlags are the flags that plan and local share.
type planFlags struct {
	selection                project.Selection
	changedFile, historyFile string
}

func (f *planFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.selection.Pipeline, "pipeline", "", "the pipeline (default: pr, or the only one)")
	flags.StringArrayVar(&f.selection.Suites, "suite", nil, "only this suite or glob; may be repeated")
	flags.StringArrayVar(&f.selection.Pools, "pool", nil, "only this pool or glob; may be repeated")
	flags.StringVar(&f.changedFile, "changed", "",
		"a `file` that lists the changed paths, one a line; tests that they cannot affect are left out")
	flags.StringVar(&f.historyFile, "history", "", "a `file` of earlier runs, for measured times and recent failures")
}

// makePlan reads the project and the files that the flags name, and plans the tests that args name, or else all.
func (f *planFlags) makePlan(
	ctx context.Context, w *workspace.Workspace, args []string,
) (*project.Project, *shards.Plan, error) {
	p, err := w.Project(ctx)
	if err != nil {
		return nil, nil, err
	}
	options := project.PlanOptions{Selection: f.selection}
	options.Selection.Specs = testSpecs(w, args)
	if f.changedFile != "" {
		options.Changed, err = project.ReadChanges(f.changedFile)
		if err != nil {
			return nil, nil, err
		}
	}
	if f.historyFile != "" {
		options.History, err = history.Read(f.historyFile)
		firstLocalRun := f.historyFile == history.LocalFile(w.Root) && errors.Is(err, fs.ErrNotExist)
		if err != nil && !firstLocalRun {
			w.Logf("no history, so the plan uses est_time: %v", err)
		}
	}
	plan, err := w.Plan(ctx, p, options)
	return p, plan, err
}
