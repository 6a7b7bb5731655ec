package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/internal/runner/local"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/shards"
)

type localOptions struct {
	plan                       planOptions
	verdict                    verdictOptions
	jobs                       int
	resume, keepGoing, verbose bool
}

func (a *app) localCommand() *cobra.Command {
	var options localOptions
	cmd := &cobra.Command{
		Use:   "local [TEST...]",
		Short: "Plan, run and judge on this machine",
		Long: "Plan, run and judge on this machine, with shards side by side. Results go to .shardline/results.\n" +
			"It starts afresh unless given --resume, since the code may have been edited.\n\n" + specHelp,
		Example: "  shardline local\n  shardline local --pool cpu --keep-going\n  shardline local test_lora.py::TestLoRA.test_merge",
		RunE: func(cmd *cobra.Command, args []string) error {
			options.plan.selection.Specs = a.specs(args)
			return a.local(cmd.Context(), options)
		},
	}
	options.plan.addFlags(cmd)
	options.verdict.addFlags(cmd)
	cmd.Flags().IntVarP(&options.jobs, "jobs", "j", max(8, runtime.NumCPU()), "how many shards run at once")
	cmd.Flags().BoolVar(&options.resume, "resume", false, "go on from the last run, and repeat no pass")
	cmd.Flags().BoolVar(&options.keepGoing, "keep-going", false, "run the remaining tests after a failure")
	cmd.Flags().BoolVarP(&options.verbose, "verbose", "v", false, "show the tests' output (always, for a single test)")
	return cmd
}

func (a *app) local(ctx context.Context, options localOptions) error {
	if options.jobs < 1 {
		return errors.New("--jobs must be at least 1")
	}
	p, err := a.project(ctx)
	if err != nil {
		return err
	}
	options.plan.historyFile = cmp.Or(options.plan.historyFile, a.localHistory())
	plan, err := a.plan(ctx, p, options.plan)
	if err != nil {
		return err
	}
	if options.verdict.results == "" {
		state, err := local.StateDir(a.root)
		if err != nil {
			return err
		}
		options.verdict.results = filepath.Join(state, "results")
	}
	release, err := results.Claim(options.verdict.results)
	if err != nil {
		return err
	}
	defer release()
	if plan, err = a.resumeOrStart(plan, options); err != nil {
		return err
	}
	host, err := a.host(p.Config, plan, options.verdict.results, options.keepGoing)
	if err != nil {
		return err
	}
	if err := a.runLocally(ctx, host, options); errors.Is(err, context.Canceled) {
		a.logf("add --resume to go on from here")
		return err
	} else if err != nil {
		return err
	}
	verdict, err := a.judge(ctx, plan, host.Results)
	if err != nil {
		return err
	}
	a.rememberLocally(verdict)
	err = a.showVerdict(verdict, options.verdict)
	if errors.Is(err, errRed) && local.MachineFellShort(verdict) {
		return machine.Fault(errors.New("this machine could not run every test"))
	}
	return err
}

func (a *app) resumeOrStart(fresh *shards.Plan, options localOptions) (*shards.Plan, error) {
	if options.resume {
		if old, same := local.Resume(options.verdict.results, fresh); same {
			return old, nil
		}
		a.logf("starting afresh: there is no earlier run of these tests at this commit")
	}
	return fresh, local.StartAfresh(options.verdict.results, fresh)
}

func (a *app) runLocally(ctx context.Context, host *runner.Host, options localOptions) error {
	journal, err := results.Read(host.Results, host.Plan)
	if err != nil {
		return err
	}
	sofar := shards.Judge(host.Plan, journal)
	pending := len(sofar.Where(func(r shards.Result) bool { return !r.Status.OK() }))
	a.logf("Running %s of the pipeline %s in %s", format.Count(pending, "test"), host.Plan.Pipeline, format.Count(len(host.Plan.Shards), "shard"))
	lines := terminal.Lines{Out: a.stderr, Palette: a.palette(a.stderr)}
	if options.verbose || len(sofar.Tests) == 1 {
		lines.Live = a.stderr
	}
	host.Observer = lines
	if lines.Live == nil && a.animates(a.stderr) {
		bars := terminal.NewBars(a.stderr, lines.Palette, pending)
		defer bars.Close()
		host.Observer = bars
	}
	return local.Run(ctx, host, journal, options.jobs)
}
