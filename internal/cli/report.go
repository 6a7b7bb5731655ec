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
)

type reportOptions struct {
	since    oncall.Since
	output   string
	run      int64
	markdown bool
}

func (a *app) reportCommand() *cobra.Command {
	options := reportOptions{since: oncall.Ago("24h")}
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write one HTML page with all that on call needs",
		Long: "Write one self-contained HTML page: what needs attention, the default branch's results, a run's timeline,\n" +
			"waits, flakes, machine faults and device-minutes. In GitHub Actions it also writes the job's summary.",
		Example: "  shardline report\n  shardline report --since 7d --output week.html --markdown > week.md",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.inJob(func() error { return a.report(cmd.Context(), options) })
		},
	}
	addSinceFlag(cmd, &options.since)
	cmd.Flags().StringVarP(&options.output, "output", "o", "shardline-report.html", "the page's `file`")
	cmd.Flags().Int64Var(&options.run, "run", 0, "the `id` of the run whose timeline is shown (default: the latest that has finished)")
	cmd.Flags().BoolVar(&options.markdown, "markdown", false, "also print the summary, for pasting into GitHub")
	return cmd
}

func (a *app) report(ctx context.Context, options reportOptions) error {
	s, err := a.snapshot(ctx, options.since, fetch.Everything)
	if err != nil {
		return err
	}
	if options.run != 0 && s.Incomplete == "" && s.Timeline(options.run) == nil {
		return fmt.Errorf("--run: no runner took a job of run %d in the period; check the id, or widen --since", options.run)
	}
	var page bytes.Buffer
	if err := report.Page(&page, s, options.run); err != nil {
		return err
	}
	if err := results.WriteFile(options.output, page.Bytes()); err != nil {
		return err
	}
	if a.job != nil {
		a.job.Summarize(report.Summary(s)...)
	}
	if options.markdown {
		fmt.Fprintln(a.stdout, strings.Join(report.Summary(s), "\n\n"))
	}
	a.logf("Wrote %s", options.output)
	return cutShort(s)
}
