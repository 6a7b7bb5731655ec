package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/internal/workspace"
	"github.com/shardline/shardline/shards"
)

func newListCommand(w *workspace.Workspace) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the registered tests",
		Long:    "List the registered tests. Those that cannot be read are named on standard error.",
		Example: "  shardline list\n  shardline list --json | jq '.[] | select(.backend == \"npu\")'",
		RunE:    runWith(w, &asJSON, runList),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func runList(ctx context.Context, w *workspace.Workspace, asJSON bool, _ []string) error {
	p, err := w.Project(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		err = w.PrintJSON(append([]shards.Test{}, p.Tests...))
	} else {
		terminal.Tests(w.Stdout, p.Tests)
	}
	printUnreadable(w, p)
	return err
}

// printUnreadable says which registrations are missing from the project's tests.
func printUnreadable(w *workspace.Workspace, p *project.Project) {
	for _, problem := range p.Problems {
		if !problem.Warning && !problem.EntryPoint {
			terminal.Problems(w.Stderr, []shards.Problem{problem})
		}
	}
}
