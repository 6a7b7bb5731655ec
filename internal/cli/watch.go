package cli

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/ci/watch"
	"github.com/shardline/shardline/internal/github"
)

func (a *app) watchCommand() *cobra.Command {
	var wait bool
	var job watch.Job
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Re-dispatch what the runners lost, and keep the CI States comments",
		Long: `Handle the event that the GITHUB_* variables describe, in a checkout of the default branch, and then
reconcile the whole repository. It needs no configuration. Only one may run at a time.

With --wait it then stays for as long as there is work that no event will announce, such as an attempt that the
workflow token started. The watch workflow does that.`,
		Example: "  shardline watch\n  shardline watch --wait",
		Args:    cobra.NoArgs,
		RunE: a.onEvent(func(desk commands.Repo, ctx context.Context, event github.Event) error {
			if !wait {
				return watch.New(desk).Sweep(ctx, event)
			}
			if job.Interval <= 0 {
				return errors.New("--interval must be longer than 0; give a time such as 30s")
			}
			job.RunID, _ = strconv.ParseInt(a.getenv("GITHUB_RUN_ID"), 10, 64) // there is none outside a job
			job.Commit = a.getenv("GITHUB_SHA")
			return watch.New(desk).Wait(ctx, event, job)
		}),
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "stay and poll while there is work that no event will announce")
	cmd.Flags().DurationVar(&job.Interval, "interval", watch.PollInterval,
		"how often --wait polls; a third as often while the answers change")
	return cmd
}
