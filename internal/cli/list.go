package cli

import (
	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/shards"
)

func (a *app) listCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the registered tests",
		Long:    "List the registered tests. Those that cannot be read are named on standard error.",
		Example: "  shardline list\n  shardline list --json | jq '.[] | select(.backend == \"npu\")'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.project(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				err = a.printJSON(append([]shards.Test{}, p.Tests...))
			} else {
				terminal.Tests(a.stdout, p.Tests)
			}
			a.nameUnreadable(p)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// nameUnreadable says which registrations are missing from the project's tests.
func (a *app) nameUnreadable(p *project.Project) {
	for _, problem := range p.Problems {
		if !problem.Warning && !problem.EntryPoint {
			terminal.Problems(a.stderr, []shards.Problem{problem})
		}
	}
}
