package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/internal/render"
	"github.com/shardline/shardline/internal/results"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/shards"
)

// suiteOptions are the flags of SGLang's run_suite.py.
type suiteOptions struct {
	part                                    project.SuitePart
	modelFile                               string
	timeoutFromEstimate, retry              bool
	timeout, attempts, retryWait, retryTime uint
}

func (o *suiteOptions) addFlags(cmd *cobra.Command) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringVar(&o.part.Backend, "hw", "", "the suite's `backend`")
	flags.StringVar(&o.part.Suite, "suite", "", "the suite to run, with no plan")
	flags.BoolVar(&o.part.Nightly, "nightly", false, "only the registrations that say nightly=True")
	flags.IntVar(&o.part.Index, "auto-partition-id", 0, "the part to run, from 0")
	flags.IntVar(&o.part.Of, "auto-partition-size", 1, "the number of parts")
	flags.StringVar(&o.modelFile, "partition-model-file", "", "SGLang's model.json `file` of measured times")
	flags.UintVar(&o.timeout, "timeout-per-file", 0, "the time limit of every file, in `seconds` (default: as configured)")
	flags.BoolVar(&o.timeoutFromEstimate, "timeout-from-est-time", false, "limit each file to 1.5 times its est_time, and at least 30 minutes more")
	flags.BoolVar(&o.retry, "enable-retry", false, "try a failed file --max-attempts times (default: as configured)")
	flags.UintVar(&o.attempts, "max-attempts", 2, "tries per file under --enable-retry")
	flags.UintVar(&o.retryWait, "retry-wait-seconds", 0, "the pause before a further try")
	flags.UintVar(&o.retryTime, "retry-timeout-increase", 600, "`seconds` added to --timeout-per-file under --enable-retry")
	cmd.Flags().AddFlagSet(flags)
	flags.VisitAll(func(flag *pflag.Flag) { cmd.MarkFlagsMutuallyExclusive("plan", flag.Name) })
	cmd.MarkFlagsRequiredTogether("hw", "suite")
	cmd.MarkFlagsRequiredTogether("auto-partition-id", "auto-partition-size")
}

func (o suiteOptions) validate() error {
	switch {
	case !slices.Contains(shards.Backends(), o.part.Backend):
		return fmt.Errorf("--hw cannot be %q; use one of %s", o.part.Backend, strings.Join(shards.Backends(), ", "))
	case o.part.Of < 1:
		return errors.New("--auto-partition-size must be at least 1")
	case o.part.Index < 0 || o.part.Index >= o.part.Of:
		return fmt.Errorf("--auto-partition-id cannot be %d; the parts are 0 to %d", o.part.Index, o.part.Of-1)
	case o.attempts < 1:
		return errors.New("--max-attempts must be at least 1")
	}
	return nil
}

func (o suiteOptions) adjust(test shards.PlannedTest, settings *config.Effective) {
	if o.retry {
		settings.Retries = int(o.attempts) - 1
	}
	switch estimate := max(test.Estimate, test.Declared); {
	case o.timeoutFromEstimate:
		settings.Timeout = runner.Seconds(max(1.5*estimate, estimate+1800))
	case o.timeout > 0 && o.retry:
		settings.Timeout = runner.Seconds(float64(o.timeout + o.retryTime))
	case o.timeout > 0:
		settings.Timeout = runner.Seconds(float64(o.timeout))
	}
}

func (a *app) runSuite(ctx context.Context, options runOptions, suite suiteOptions, specs []string) error {
	suite.part.Backend, suite.part.Specs = strings.ToLower(suite.part.Backend), specs
	if err := suite.validate(); err != nil {
		return err
	}
	p, err := a.project(ctx)
	if err != nil {
		return err
	}
	if suite.modelFile != "" {
		if suite.part.Estimates, err = project.ReadPartitionModel(suite.modelFile, suite.part.Suite); err != nil {
			a.logf("using est_time, since the partition model cannot be read: %v", err)
		}
	}
	suite.part.Quarantine = a.quarantine(ctx, p.Config.Quarantine)
	plan, err := p.PlanSuite(suite.part)
	if err != nil {
		return err
	}
	for _, skip := range plan.Skipped {
		a.logf("skipped %s: %s", render.Plain(skip.File), render.Plain(skip.Reason))
	}
	if len(plan.Shards) == 0 && len(plan.Problems) == 0 {
		fmt.Fprintf(a.stdout, "Nothing to run: this part of the suite %s has no enabled test.\n", suite.part.Suite)
		return nil
	}
	if len(plan.Shards) > 0 {
		err = a.runPart(ctx, p, plan, options, suite)
	}
	if len(plan.Problems) > 0 && ctx.Err() == nil {
		render.Problems(a.stdout, plan.Problems)
		fmt.Fprintln(a.stdout, "Red:", render.Count(len(plan.Problems), "bad registration"))
		return errRed
	}
	return err
}

// runPart starts afresh unless it is given a results folder, as the script that it stands in for would.
func (a *app) runPart(ctx context.Context, p *project.Project, plan *shards.Plan, options runOptions, suite suiteOptions) error {
	host, err := a.host(p.Config, plan, options.results, options.keepGoing)
	if err != nil {
		return err
	}
	if options.results == "" {
		if host.Results, err = os.MkdirTemp(a.getenv("RUNNER_TEMP"), "shardline-"); err != nil {
			return results.DiskError(err)
		}
	}
	host.Adjust, host.RetryWait = suite.adjust, runner.Seconds(float64(suite.retryWait))
	if err := a.runShard(ctx, host, plan.Shards[0]); err != nil {
		return err // the logs stay
	}
	journal, err := results.Read(host.Results, plan)
	if options.results == "" {
		defer os.RemoveAll(host.Results)
	}
	if err == nil && suite.part.Of == 1 && len(shards.Judge(plan, journal).Objections) > 0 {
		fmt.Fprintf(a.stdout, "Red: every file skipped itself, so the suite %s tested nothing\n", suite.part.Suite)
		return errRed
	}
	return err
}
