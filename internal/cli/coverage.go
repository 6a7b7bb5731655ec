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

type coverageOptions struct {
	backend string
	json    bool
}

func newCoverageCommand(w *workspace.Workspace) *cobra.Command {
	var options coverageOptions
	cmd := &cobra.Command{
		Use:   "coverage",
		Short: "Count the tests by backend and directory, and show what does not run",
		Long: "Count the test files by backend and directory, and list the disabled tests and the " +
			"suites that nothing runs.\nIt reads the checkout only.",
		Example: "  shardline coverage --backend npu",
		RunE:    runWith(w, &options, runCoverage),
	}
	cmd.Flags().StringVar(&options.backend, "backend", "",
		"count what this backend lacks, and list only its disabled tests and idle suites")
	addJSONFlag(cmd, &options.json)
	return cmd
}

func runCoverage(ctx context.Context, w *workspace.Workspace, options coverageOptions, _ []string) error {
	name := strings.ToLower(options.backend)
	if name != "" && !slices.Contains(backend.Names(), name) {
		return fmt.Errorf("--backend cannot be %q; give one of %s", name, strings.Join(backend.Names(), ", "))
	}
	p, err := w.Project(ctx)
	if err != nil {
		return err
	}
	printUnreadable(w, p)
	coverage := oncall.Cover(p.Tests, p.TestsWithoutPipeline(), name)
	if options.json {
		return w.PrintJSON(coverage)
	}
	report.Coverage(w.Stdout, coverage, name)
	return nil
}
