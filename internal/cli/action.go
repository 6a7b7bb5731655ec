package cli

import (
	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/action"
	"github.com/shardline/shardline/internal/workspace"
)

func newActionCommand(w *workspace.Workspace) *cobra.Command {
	return &cobra.Command{
		Use:   "action",
		Short: "Carry out one step of the GitHub Action",
		Long: "Carry out the command that action.yml passes on in INPUT_* variables. " +
			"Workflows use the Action, and not this.",
		Example: "  INPUT_COMMAND=plan INPUT_PLAN=plan.json shardline action",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return action.Run(cmd.Context(), w, func(args []string) error { return execute(cmd.Context(), w, args) })
		},
	}
}
