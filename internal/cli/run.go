package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/action"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/git"
	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/internal/text/suggest"
	"github.com/shardline/shardline/shards"
)

type runOptions struct {
	planFile, shard, results string
	keepGoing                bool
}

func (a *app) runCommand() *cobra.Command {
	var options runOptions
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
			return a.inJob(func() error {
				if options.planFile == "" {
					return a.runSuite(cmd.Context(), options, suite, a.specs(args))
				}
				if len(args) > 0 || options.results == "" {
					return errors.New("with --plan, give --shard and --results and no further arguments")
				}
				host, shard, err := a.plannedShard(cmd.Context(), options)
				if err != nil {
					return err
				}
				return a.runShard(cmd.Context(), host, shard)
			})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.planFile, "plan", "", "the plan's `file`")
	flags.StringVar(&options.shard, "shard", "", "the shard's `id`")
	flags.StringVar(&options.results, "results", "", "the `folder` of journals and logs")
	flags.BoolVar(&options.keepGoing, "keep-going", false, "run the remaining tests after a failure")
	flags.BoolVar(&options.keepGoing, "continue-on-error", false, "the same as --keep-going")
	suite.addFlags(cmd)
	cmd.MarkFlagsRequiredTogether("plan", "shard")
	cmd.MarkFlagsOneRequired("plan", "suite")
	return cmd
}

// plannedShard finds the shard that the options name, and makes sure that this checkout is the plan's.
func (a *app) plannedShard(ctx context.Context, options runOptions) (*runner.Host, shards.Shard, error) {
	cfg, err := a.testConfig()
	if err != nil {
		return nil, shards.Shard{}, err
	}
	plan, shard, err := readShard(options)
	if err != nil {
		return nil, shard, err
	}
	if err := a.checkCommit(ctx, plan); err != nil {
		return nil, shard, err
	}
	if _, known := cfg.Pools[shard.Pool]; !known {
		a.logf("the configuration has no pool %q, so no pool's settings apply and no device is checked", shard.Pool)
	}
	host, err := a.host(cfg, plan, options.results, options.keepGoing)
	return host, shard, err
}

func readShard(options runOptions) (*shards.Plan, shards.Shard, error) {
	plan, err := results.ReadPlan(options.planFile)
	if err != nil {
		return nil, shards.Shard{}, err
	}
	shard, found := plan.Shard(options.shard)
	if !found {
		var ids []string
		for _, shard := range plan.AllShards() {
			ids = append(ids, shard.ID)
		}
		return nil, shard, fmt.Errorf("%s has no shard %q%s", options.planFile, options.shard, suggest.DidYouMean(options.shard, ids))
	}
	return plan, shard, nil
}

func (a *app) checkCommit(ctx context.Context, plan *shards.Plan) error {
	if head := git.Head(ctx, a.root); head != "" && plan.Commit != "" && head != plan.Commit {
		return fmt.Errorf("the plan is for commit %.12s, and the checkout is at %.12s; check out the plan's commit, or plan again", plan.Commit, head)
	}
	return nil
}

// host describes this machine, with the tests' output live on standard output.
func (a *app) host(cfg *config.Config, plan *shards.Plan, resultsDir string, keepGoing bool) (*runner.Host, error) {
	root, err := filepath.Abs(a.root)
	if err != nil {
		return nil, err
	}
	hostname, _ := os.Hostname()
	attempt, _ := strconv.Atoi(a.getenv("GITHUB_RUN_ATTEMPT"))
	host := &runner.Host{
		Root: root, Config: cfg, Plan: plan, Results: resultsDir, Env: a.env, KeepGoing: keepGoing, Logf: a.logf,
		Name:    cmp.Or(a.getenv(cfg.Workflows.MachineVariable), a.getenv("RUNNER_NAME"), hostname),
		Attempt: max(attempt, 1), Secrets: action.Secrets(a.env, cfg.Workflows.Secrets),
		Observer: terminal.Lines{Out: a.stderr, Palette: a.palette(a.stderr), Live: a.stdout},
	}
	if a.job != nil {
		host.Observer = a.job.Observe(host.Observer)
		host.Env, err = a.job.Confine(host.Env)
	}
	return host, machine.Fault(err)
}

// runShard runs a shard and shows how its tests stand.
func (a *app) runShard(ctx context.Context, host *runner.Host, shard shards.Shard) error {
	return host.With(shard, func(s *runner.Shard) error {
		if done := len(s.Tests) - len(s.Pending()); done > 0 {
			a.logf("%d of %s need no further run", done, format.Count(len(s.Tests), "test"))
		}
		err := s.Run(ctx)
		_, handedBack := errors.AsType[*runner.HandedBackError](err)
		if err != nil && !handedBack {
			return err
		}
		verdict := shards.JudgeShard(host.Plan, shard, s.Journal)
		a.verdictView(host.Results).Write(a.stdout, verdict)
		if a.job != nil {
			a.job.Report(verdict)
		}
		if verdict.Green() || handedBack && !slices.ContainsFunc(verdict.Tests, shards.Result.RulesOutRecovery) {
			return err
		}
		return errRed
	})
}
