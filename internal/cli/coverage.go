package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/backend"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/internal/oncall/report"
	"github.com/shardline/shardline/internal/workspace"
)

func newCoverageCommand(w *workspace.Workspace) *cobra.Command {
	var asJSON bool
	var backendName string
	cmd := &cobra.Command{
		Use:   "coverage",
		Short: "Count the tests by backend and directory, and show what does not run",
		Long: "Count the test files by backend and directory, and list the disabled tests and the " +
			"suites that nothing runs.\nIt reads the checkout only.",
		Example: "  shardline coverage --backend npu",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runCoverage(cmd.Context(), w, strings.ToLower(backendName), asJSON)
		},
	}
	cmd.Flags().StringVar(&backendName, "backend", "",
		"count what this backend lacks, and list only its disabled tests and idle suites")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func runCoverage(ctx context.Context, w *workspace.Workspace, backendName string, asJSON bool) error {
	if backendName != "" && !slices.Contains(backend.Names(), backendName) {
		return fmt.Errorf("--backend cannot be %q; give one of %s", backendName, strings.Join(backend.Names(), ", "))
	}
	p, err := w.Project(ctx)
	if err != nil {
		return err
	}
	printUnreadable(w, p)
	coverage := oncall.Cover(p.Tests, p.TestsWithoutPipeline(), backendName)
	if asJSON {
		return w.PrintJSON(coverage)
	}
	report.Coverage(w.Stdout, coverage, backendName)
	return nil
}
