package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/internal/runner/sglang"
	"github.com/shardline/shardline/shards"
)

// suiteOptions are the flags of SGLang's run_suite.py.
type suiteOptions struct {
	part      sglang.Part
	terms     sglang.Terms
	modelFile string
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
	flags.UintVar(&o.terms.Timeout, "timeout-per-file", 0, "the time limit of every file, in `seconds` (default: as configured)")
	flags.BoolVar(&o.terms.TimeoutFromEstimate, "timeout-from-est-time", false, "limit each file to 1.5 times its est_time, and at least 30 minutes more")
	flags.BoolVar(&o.terms.Retry, "enable-retry", false, "try a failed file --max-attempts times (default: as configured)")
	flags.UintVar(&o.terms.Attempts, "max-attempts", 2, "tries per file under --enable-retry")
	flags.UintVar(&o.terms.RetryWait, "retry-wait-seconds", 0, "the pause before a further try")
	flags.UintVar(&o.terms.RetryTime, "retry-timeout-increase", 600, "`seconds` added to --timeout-per-file under --enable-retry")
	cmd.Flags().AddFlagSet(flags)
	flags.VisitAll(func(flag *pflag.Flag) { cmd.MarkFlagsMutuallyExclusive("plan", flag.Name) })
	cmd.MarkFlagsRequiredTogether("hw", "suite")
	cmd.MarkFlagsRequiredTogether("auto-partition-id", "auto-partition-size")
}

func (a *app) runSuite(ctx context.Context, options runOptions, o suiteOptions, specs []string) error {
	o.part.Backend, o.part.Specs = strings.ToLower(o.part.Backend), specs
	if err := cmp.Or(o.part.Check(), o.terms.Check()); err != nil {
		return err
	}
	p, err := a.project(ctx)
	if err != nil {
		return err
	}
	if o.modelFile != "" {
		if o.part.Estimates, err = sglang.ReadPartitionModel(o.modelFile, o.part.Suite); err != nil {
			a.logf("using est_time, since the partition model cannot be read: %v", err)
		}
	}
	o.part.Quarantine = a.quarantine(ctx, p.Config.Quarantine)
	plan, err := o.part.Plan(p)
	if err != nil {
		return err
	}
	for _, skip := range plan.Skipped {
		a.logf("skipped %s: %s", format.Plain(skip.File), format.Plain(skip.Reason))
	}
	if len(plan.Shards) == 0 && len(plan.Problems) == 0 {
		fmt.Fprintf(a.stdout, "Nothing to run: this part of the suite %s has no enabled test.\n", o.part.Suite)
		return nil
	}
	if len(plan.Shards) > 0 {
		err = a.runPart(ctx, p, plan, options, o)
	}
	if len(plan.Problems) > 0 && ctx.Err() == nil {
		terminal.Problems(a.stdout, plan.Problems)
		fmt.Fprintln(a.stdout, "Red:", format.Count(len(plan.Problems), "bad registration"))
		return errRed
	}
	return err
}

// runPart starts afresh unless it is given a results folder, as the script that it stands in for would.
func (a *app) runPart(ctx context.Context, p *project.Project, plan *shards.Plan, options runOptions, o suiteOptions) error {
	host, err := a.host(p.Config, plan, options.results, options.keepGoing)
	if err != nil {
		return err
	}
	if options.results == "" {
		if host.Results, err = os.MkdirTemp(a.getenv("RUNNER_TEMP"), "shardline-"); err != nil {
			return results.DiskError(err)
		}
	}
	o.terms.Apply(host)
	if err := a.runShard(ctx, host, plan.Shards[0]); err != nil {
		return err // the logs stay
	}
	journal, err := results.Read(host.Results, plan)
	if options.results == "" {
		defer os.RemoveAll(host.Results)
	}
	if err == nil && o.part.TestedNothing(shards.Judge(plan, journal)) {
		fmt.Fprintf(a.stdout, "Red: every file skipped itself, so the suite %s tested nothing\n", o.part.Suite)
		return errRed
	}
	return err
}
