package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/action"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/git"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/markdown"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

func (a *app) actionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "action",
		Short:   "Carry out one step of the GitHub Action",
		Long:    "Carry out the command that action.yml passes on in INPUT_* variables. Workflows use the Action, and not this.",
		Example: "  INPUT_COMMAND=plan INPUT_PLAN=plan.json shardline action",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !action.Inside(a.getenv) || a.job != nil {
				return errors.New("this command is for action.yml, in a job of GitHub Actions")
			}
			return a.inJob(func() error {
				err := a.action(cmd.Context())
				if err != nil && !errors.Is(err, errRed) && !errors.Is(err, context.Canceled) {
					a.job.Annotate(action.Error, a.job.Input("command"), err.Error())
				}
				return err
			})
		},
	}
}

// inJob calls do with a.job set, if this is a job of GitHub Actions, and then writes the step's summary.
func (a *app) inJob(do func() error) error {
	if !action.Inside(a.getenv) || a.job != nil {
		return do()
	}
	a.job = action.Open(a.getenv, a.stdout)
	a.stdout, a.stderr = a.job, a.job
	defer func() {
		if err := a.job.Close(); err != nil {
			a.logf("shardline: the job's summary is lost: %v", err)
		}
	}()
	return do()
}

func (a *app) action(ctx context.Context) error {
	a.configFile = a.job.Input("config")
	steps := map[string]struct {
		run   func(context.Context) error
		needs []string
	}{
		"gate":      {a.gateStep, nil},
		"plan":      {a.planStep, []string{"plan"}},
		"run":       {a.runStep, []string{"plan", "results", "shard"}},
		"stop":      {a.stopStep, []string{"shard"}},
		"teardown":  {a.teardownStep, []string{"shard"}},
		"leftovers": {a.leftoversStep, []string{"plan", "results"}},
		"verdict":   {a.verdictStep, []string{"plan", "results"}},
		"history":   {a.historyStep, []string{"results"}},
	}
	command := a.job.Input("command")
	step, found := steps[command]
	for _, input := range append(step.needs, "command") {
		if a.job.Input(input) == "" {
			return fmt.Errorf("the Action needs the input %q", input)
		}
	}
	if found {
		return step.run(ctx)
	}
	args, err := workflows.SplitList(a.job.Input("args"))
	if err != nil {
		return fmt.Errorf("args: %w", err)
	}
	return a.execute(ctx, slices.Concat([]string{"-C", a.root, "--config", a.configFile, command}, args))
}

func (a *app) planStep(ctx context.Context) error {
	p, err := a.project(ctx)
	if err != nil {
		return err
	}
	options, err := a.planInputs(ctx)
	if err != nil {
		return err
	}
	recalled := a.recall(ctx, p.Config, &options)
	a.logf("%s", recalled)
	plan, err := a.plan(ctx, p, options)
	if err != nil {
		return err
	}
	terminal.Plan(a.stdout, plan)
	a.job.AnnotateProblems(plan.Problems)
	a.job.Summarize(slices.Insert(action.PlanSummary(plan), 1, markdown.Paragraph(recalled))...)
	plan.KeepGoing = a.job.Input("keep-going") == "true" || p.Config.Pipelines[plan.Pipeline].KeepGoing
	return errors.Join(
		results.WriteJSON(a.job.Input("plan"), plan),
		a.job.Output("commit", plan.Commit), a.job.Output("keep-going", strconv.FormatBool(plan.KeepGoing)),
		a.outputMatrix("wave-1", p.Config, plan, 1), a.outputMatrix("wave-2", p.Config, plan, 2),
	)
}

// planInputs reads what was asked for. Only a pull request has a list of changes: all else runs everything.
func (a *app) planInputs(ctx context.Context) (planOptions, error) {
	suites, suitesErr := workflows.SplitList(a.job.Input("suites"))
	specs, specsErr := workflows.SplitList(a.job.Input("tests"))
	event, eventErr := github.ReadEvent(a.getenv)
	if err := errors.Join(suitesErr, specsErr, eventErr); err != nil {
		return planOptions{}, err
	}
	options := planOptions{selection: project.Selection{Pipeline: a.job.Input("pipeline"), Suites: suites, Specs: specs}}
	if event.PullRequest != nil {
		var err error
		if options.changed, err = git.MergedPaths(ctx, a.root, event.HeadSHA); err != nil {
			a.job.Annotate(action.Notice, "Every test runs", "The changed paths are not known: "+err.Error())
		}
	}
	return options, nil
}

func (a *app) outputMatrix(name string, cfg *config.Config, plan *shards.Plan, wave int) error {
	matrix, err := action.Matrix(cfg, plan, wave)
	if err != nil {
		return err
	}
	return a.job.Output(name, matrix)
}

func (a *app) leftoversStep(context.Context) error {
	cfg, err := a.testConfig()
	if err != nil {
		return err
	}
	plan, err := results.ReadPlan(a.job.Input("plan"))
	if err != nil {
		return err
	}
	journal, err := results.Read(a.job.Input("results"), plan)
	if err != nil {
		return err
	}
	journal.Attempt = a.job.Attempt()
	plan = plan.WithRecovery(journal)
	a.logf("The recovery wave has %s.", format.Count(len(plan.Recovery), "shard"))
	if len(plan.Recovery) > 0 {
		a.job.Summarize(markdown.Heading("Recovery wave"), markdown.Paragraph("These tests have no result yet."))
		if sick := shards.Judge(plan, journal).FaultyRunners(); len(sick) > 0 {
			a.job.Summarize(markdown.Paragraph("Handed back by: " + strings.Join(sick, ", ")))
		}
		a.job.Summarize(action.ShardsSummary(plan.Recovery)...)
	}
	return errors.Join(results.WriteJSON(a.job.Input("plan"), plan), a.outputMatrix("recovery", cfg, plan, shards.RecoveryWave))
}
