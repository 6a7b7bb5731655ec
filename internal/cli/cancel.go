package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/bulk"
	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/workspace"
)

func newCancelCommand(w *workspace.Workspace) *cobra.Command {
	var options bulkFlags
	cmd := &cobra.Command{
		Use:     "cancel PULL...",
		Short:   "Cancel the unfinished runs of pull requests, as /cancel-ci does",
		Example: "  shardline cancel 1234\n  shardline cancel --dry-run 1234 1240",
		Args:    cobra.MinimumNArgs(1),
		RunE:    runWith(w, &options, runCancel),
	}
	options.addFlags(cmd)
	return cmd
}

func runCancel(ctx context.Context, w *workspace.Workspace, options bulkFlags, args []string) error {
	pulls, err := pullNumbers(args)
	if err != nil {
		return err
	}
	repo, err := openRepo(ctx, w, commands.CheckoutOrGitHub)
	if err != nil {
		return err
	}
	return options.apply(ctx, w, bulk.Cancel(ctx, repo, pulls))
}
