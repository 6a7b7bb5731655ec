package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/internal/workspace"
)

type verdictOptions struct {
	workspace.VerdictOptions
	planFile string
}

func newVerdictCommand(w *workspace.Workspace) *cobra.Command {
	var options verdictOptions
	cmd := &cobra.Command{
		Use:     "verdict",
		Short:   "Compare a plan with its results",
		Long:    "Compare a plan with the journals of all its shards and attempts. A test with no result is red.",
		Example: "  shardline verdict --plan plan.json --results results",
		RunE:    runWith(w, &options, runVerdict),
	}
	cmd.Flags().StringVar(&options.planFile, "plan", "", "the plan's `file`")
	addVerdictFlags(cmd, &options.VerdictOptions)
	_ = cmd.MarkFlagRequired("plan") // fails only for a flag that does not exist
	_ = cmd.MarkFlagRequired("results")
	return cmd
}

func runVerdict(ctx context.Context, w *workspace.Workspace, options verdictOptions, _ []string) error {
	plan, err := results.ReadPlan(options.planFile)
	if err != nil {
		return err
	}
	if _, err := os.Stat(options.Results); errors.Is(err, fs.ErrNotExist) {
		w.Logf("there is no folder %s, so no test has a result", options.Results)
	}
	verdict, err := w.JudgeCheckout(ctx, plan, options.Results)
	if err != nil {
		return err
	}
	return w.ShowVerdict(verdict, options.VerdictOptions)
}

// addVerdictFlags adds the flags that verdict and local share.
func addVerdictFlags(cmd *cobra.Command, options *workspace.VerdictOptions) {
	cmd.Flags().StringVar(&options.Results, "results", "", "the `folder` of journals and logs")
	cmd.Flags().StringVar(&options.JUnitFile, "junit", "",
		"the `file` to write JUnit XML to (default: junit.xml in the results folder)")
	cmd.Flags().BoolVar(&options.JSON, "json", false, "print the verdict as JSON")
}
