package cli

import (
	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/watch"
)

func (a *app) watchCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "watch",
		Short: "Re-dispatch what the runners lost, and keep the CI States comments",
		Long: `Handles the event that the GITHUB_* variables describe, in a checkout of the default branch, and then
reconciles the whole repository. It needs no configuration. Only one may run at a time.`,
		Example: "  shardline watch",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			event, err := github.ReadEvent(a.getenv)
			if err != nil {
				return err
			}
			desk, err := a.desk(cmd.Context())
			if err != nil {
				return err
			}
			return watch.Watcher{Desk: desk}.Sweep(cmd.Context(), event)
		},
	}
}
