package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/workspace"
)

func newRunCommand(w *workspace.Workspace) *cobra.Command {
	var options workspace.RunOptions
	var suite suiteOptions
	cmd := &cobra.Command{
		Use:   "run [TEST...]",
		Short: "Run one shard of a plan, or one suite",
		Long: `Run one shard of a plan, going on from what the results folder holds: no pass is repeated.
Status 3 means that this machine is at fault, and that the remaining tests are handed back.

With --hw and --suite in place of a plan, run takes the command line of SGLang's run_suite.py.
Further arguments then narrow the suite to those tests.`,
		Example: `  shardline run --plan plan.json --shard 1-gpu-large-2 --results results
  shardline run --hw npu --suite base-b-test-4-npu-a3 --auto-partition-id 0 --auto-partition-size 2`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return w.InJob(func() error {
				if options.PlanFile == "" {
					return runSuite(cmd.Context(), w, options, suite, args)
				}
				return runShard(cmd.Context(), w, options, args)
			})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.PlanFile, "plan", "", "the plan's `file`")
	flags.StringVar(&options.Shard, "shard", "", "the shard's `id`")
	flags.StringVar(&options.Results, "results", "", "the `folder` of journals and logs")
	flags.BoolVar(&options.KeepGoing, "keep-going", false, "run the remaining tests after a failure")
	flags.BoolVar(&options.KeepGoing, "continue-on-error", false, "the same as --keep-going")
	suite.addFlags(cmd)
	cmd.MarkFlagsRequiredTogether("plan", "shard")
	cmd.MarkFlagsOneRequired("plan", "suite")
	return cmd
}

func runShard(ctx context.Context, w *workspace.Workspace, options workspace.RunOptions, args []string) error {
	if len(args) > 0 || options.Results == "" {
		return errors.New("with --plan, give --shard and --results and no further arguments")
	}
	host, shard, err := w.OpenShardInCheckout(ctx, options)
	if err != nil {
		return err
	}
	return w.RunShard(ctx, host, shard)
}
