package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/github"
)

func (a *app) commentCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "comment",
		Short: "Carry out the commands in a comment on a pull request",
		Long: `Handle the issue_comment event that the GITHUB_* variables describe, in a checkout of the default branch.
It needs no configuration. A refusal is an answer to the commenter, and ends with status 0.`,
		Example: "  shardline comment",
		Args:    cobra.NoArgs,
		RunE:    a.onEvent(commands.Repo.Handle),
	}
}

// onEvent returns a command that handles the event which the environment describes.
func (a *app) onEvent(handle func(commands.Repo, context.Context, github.Event) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		event, err := github.ReadEvent(a.getenv)
		if err != nil {
			return err
		}
		desk, err := a.desk(cmd.Context(), fromCheckout)
		if err != nil {
			return err
		}
		return handle(desk, cmd.Context(), event)
	}
}
