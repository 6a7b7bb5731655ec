package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/history"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/workspace"
	"github.com/shardline/shardline/shards"
)

type timingsOptions struct {
	file                string
	fromCI, write, json bool
}

func newTimingsCommand(w *workspace.Workspace) *cobra.Command {
	var options timingsOptions
	cmd := &cobra.Command{
		Use:   "timings",
		Short: "Compare declared times with measured ones, and correct them",
		Long: "Compare each est_time with the test's measured time, the furthest off first. The times are those of\n" +
			"\"shardline local\" in this checkout, unless --ci or --history is given.",
		Example: "  shardline timings\n  shardline timings --ci --write",
		RunE:    runWith(w, &options, runTimings),
	}
	cmd.Flags().StringVar(&options.file, "history", "", "take the times from this `file`")
	cmd.Flags().BoolVar(&options.fromCI, "ci", false, "take the times from the default branch's runs on GitHub")
	cmd.Flags().BoolVar(&options.write, "write", false,
		"correct each est_time that is more than 20% off, in the source")
	addJSONFlag(cmd, &options.json)
	cmd.MarkFlagsMutuallyExclusive("history", "ci")
	return cmd
}

func runTimings(ctx context.Context, w *workspace.Workspace, options timingsOptions, _ []string) error {
	p, err := w.Project(ctx)
	if err != nil {
		return err
	}
	past, err := options.history(ctx, w, p.Config)
	if err != nil {
		return fmt.Errorf("no history: %w", err)
	}
	timings := p.Timings(past)
	if options.json {
		err = w.PrintJSON(timings)
	} else {
		wrong := terminal.Timings(w.Stdout, timings, len(p.Tests))
		if wrong > 0 && !options.write {
			w.Logf("add --write to correct them in the source")
		}
	}
	if err != nil || !options.write {
		return err
	}
	files, err := p.CorrectEstimates(w.Root, timings)
	w.Logf("corrected est_time in %s", format.Count(files, "file"))
	return err
}

func (o timingsOptions) history(
	ctx context.Context, w *workspace.Workspace, cfg *config.Config,
) (*shards.History, error) {
	if o.fromCI {
		client, err := w.GitHub(ctx)
		if err != nil {
			return nil, err
		}
		return history.Fetch(ctx, client, cfg)
	}
	past, err := history.Read(cmp.Or(o.file, history.LocalFile(w.Root)))
	if o.file == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New(`run "shardline local" first, or give --ci or --history`)
	}
	return past, err
}
