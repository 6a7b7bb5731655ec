package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/history"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/shards"
)

func (a *app) timingsCommand() *cobra.Command {
	var file string
	var fromCI, write, asJSON bool
	cmd := &cobra.Command{
		Use:   "timings",
		Short: "Compare declared times with measured ones, and correct them",
		Long: "Compare each est_time with the test's measured time, the furthest off first. The times are those of\n" +
			"\"shardline local\" in this checkout, unless --ci or --history is given.",
		Example: "  shardline timings\n  shardline timings --ci --write",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.project(cmd.Context())
			if err != nil {
				return err
			}
			var h *shards.History
			if fromCI {
				h, err = a.ciHistory(cmd.Context(), p.Config)
			} else if h, err = history.Read(cmp.Or(file, a.localHistory())); file == "" && errors.Is(err, fs.ErrNotExist) {
				err = errors.New(`run "shardline local" first, or give --ci or --history`)
			}
			if err != nil {
				return fmt.Errorf("no history: %w", err)
			}
			timings := p.Timings(h)
			if asJSON {
				err = a.printJSON(timings)
			} else if off := terminal.Timings(a.stdout, timings, len(p.Tests)); off > 0 && !write {
				a.logf("add --write to correct them in the source")
			}
			if err == nil && write {
				var files int
				files, err = p.CorrectEstimates(a.root, timings)
				a.logf("corrected est_time in %s", format.Count(files, "file"))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&file, "history", "", "take the times from this `file`")
	cmd.Flags().BoolVar(&fromCI, "ci", false, "take the times from the default branch's runs on GitHub")
	cmd.Flags().BoolVar(&write, "write", false, "correct each est_time that is more than 20% off, in the source")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("history", "ci")
	return cmd
}
