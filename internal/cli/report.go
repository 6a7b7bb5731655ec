package cli

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/internal/oncall/fetch"
	"github.com/shardline/shardline/internal/oncall/report"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/internal/workspace"
)

type reportOptions struct {
	since    oncall.Since
	output   string
	run      int64
	markdown bool
}

func newReportCommand(w *workspace.Workspace) *cobra.Command {
	options := reportOptions{since: oncall.Ago("24h")}
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write one HTML page with all that on call needs",
		Long: "Write one self-contained HTML page: what needs attention, the default branch's results, " +
			"a run's timeline,\n" +
			"waits, flakes, machine faults and device-minutes. " +
			"In GitHub Actions it also writes the job's summary.",
		Example: "  shardline report\n  shardline report --since 7d --output week.html --markdown > week.md",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return w.InJob(func() error { return runReport(cmd.Context(), w, options) })
		},
	}
	addSinceFlag(cmd, &options.since)
	cmd.Flags().StringVarP(&options.output, "output", "o", "shardline-report.html", "the page's `file`")
	cmd.Flags().Int64Var(&options.run, "run", 0,
		"the `id` of the run whose timeline is shown (default: the latest that has finished)")
	cmd.Flags().BoolVar(&options.markdown, "markdown", false, "also print the summary, for pasting into GitHub")
	return cmd
}

func runReport(ctx context.Context, w *workspace.Workspace, options reportOptions) error {
	s, err := fetchSnapshot(ctx, w, options.since, fetch.Everything)
	if err != nil {
		return err
	}
	if options.run != 0 && s.Incomplete == "" && s.Timeline(options.run) == nil {
		return fmt.Errorf("--run: no runner took a job of run %d in the period; check the id, or widen --since",
			options.run)
	}
	var page bytes.Buffer
	if err := report.Page(&page, s, options.run); err != nil {
		return err
	}
	if err := results.WriteFile(options.output, page.Bytes()); err != nil {
		return err
	}
	if w.Job != nil {
		w.Job.Summarize(report.Summary(s)...)
	}
	if options.markdown {
		fmt.Fprintln(w.Stdout, strings.Join(report.Summary(s), "\n\n"))
	}
	w.Logf("Wrote %s", options.output)
	return incompleteError(s)
}
