package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/workspace"
)

func newCommentCommand(w *workspace.Workspace) *cobra.Command {
	return &cobra.Command{
		Use:   "comment",
		Short: "Carry out the commands in a comment on a pull request",
		Long: `Handle the issue_comment event that the GITHUB_* variables describe, in a checkout of the default branch.
It needs no configuration. A refusal is an answer to the commenter, and ends with status 0.`,
		Example: "  shardline comment",
		RunE:    func(cmd *cobra.Command, _ []string) error { return runComment(cmd.Context(), w) },
	}
}

func runComment(ctx context.Context, w *workspace.Workspace) error {
	event, err := github.ReadEvent(w.Getenv)
	if err != nil {
		return err
	}
	repo, err := openRepo(ctx, w, commands.CheckoutOnly)
	if err != nil {
		return err
	}
	return repo.Handle(ctx, event)
}
