package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/chatops"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/watch"
)

func (a *app) watchCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "watch",
		Short: "Re-dispatch what the runners lost, and keep the CI States comments",
		Long: `Handle the event that the GITHUB_* variables describe, in a checkout of the default branch, and then
reconcile the whole repository. It needs no configuration. Only one may run at a time.`,
		Example: "  shardline watch",
		Args:    cobra.NoArgs,
		RunE: a.onEvent(func(desk chatops.Desk, ctx context.Context, event github.Event) error {
			return watch.Watcher{Desk: desk}.Sweep(ctx, event)
		}),
	}
}
