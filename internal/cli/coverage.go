package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/backend"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/internal/oncall/report"
)

func (a *app) coverageCommand() *cobra.Command {
	var asJSON bool
	var backendName string
	cmd := &cobra.Command{
		Use:     "coverage",
		Short:   "Count the tests by backend and directory, and show what does not run",
		Long:    "Count the test files by backend and directory, and list the disabled tests and the suites that nothing runs.\nIt reads the checkout only.",
		Example: "  shardline coverage --backend npu",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if backendName = strings.ToLower(backendName); backendName != "" && !slices.Contains(backend.Names(), backendName) {
				return fmt.Errorf("--backend cannot be %q; give one of %s", backendName, strings.Join(backend.Names(), ", "))
			}
			p, err := a.project(cmd.Context())
			if err != nil {
				return err
			}
			a.nameUnreadable(p)
			coverage := oncall.Cover(p.Tests, p.TestsWithoutPipeline(), backendName)
			if asJSON {
				return a.printJSON(coverage)
			}
			report.Coverage(a.stdout, coverage, backendName)
			return nil
		},
	}
	cmd.Flags().StringVar(&backendName, "backend", "", "count what this backend lacks, and list only its disabled tests and idle suites")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
