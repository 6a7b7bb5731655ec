package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/terminal"
)

// largeBatch is the most runs that are restarted or cancelled without asking.
const largeBatch = 10

// A planner decides about the runs of a pull request. It changes nothing.
type planner func(context.Context, commands.Repo, github.PullRequest) ([]runstate.Decision, error)

// runsWork is what rerun or cancel has been asked to do.
type runsWork struct {
	pulls []int
	plan  planner
	// dropsQueued also drops the reruns that comments have asked for.
	dropsQueued bool
}

type runsOptions struct{ dryRun, json, yes bool }

// stepRow is a line of the output of rerun and cancel.
type stepRow struct {
	PullRequest int             `json:"pull_request"`
	Run         int64           `json:"run,omitempty"`
	Workflow    string          `json:"workflow,omitempty"`
	URL         string          `json:"url,omitempty"`
	Action      runstate.Action `json:"action"`
	Reason      string          `json:"reason,omitempty"`
}

func (r stepRow) stuck() bool {
	return r.Action == runstate.Blocked || runstate.Decision{Action: r.Action}.Waits()
}

// runsCommand gives a command the flags and the body that rerun and cancel share.
func (a *app) runsCommand(cmd *cobra.Command, choose func(ctx context.Context, desk commands.Repo, args []string) (runsWork, error)) *cobra.Command {
	var options runsOptions
	cmd.Flags().BoolVar(&options.dryRun, "dry-run", false, "only show what would be done")
	cmd.Flags().BoolVar(&options.json, "json", false, "print JSON")
	cmd.Flags().BoolVarP(&options.yes, "yes", "y", false, fmt.Sprintf("do not ask before acting on more than %d runs", largeBatch))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		desk, err := a.desk(cmd.Context(), fromAnywhere)
		if err != nil {
			return err
		}
		work, err := choose(cmd.Context(), desk, args)
		if err != nil {
			return err
		}
		return a.takeSteps(cmd.Context(), desk, work, options)
	}
	return cmd
}

func (a *app) takeSteps(ctx context.Context, desk commands.Repo, work runsWork, options runsOptions) error {
	planned, err := planSteps(ctx, desk, work.pulls, work.plan)
	errs := []error{err}
	if !options.dryRun && !options.yes {
		if err := a.confirm(planned); err != nil {
			return err
		}
	}
	rows := []stepRow{}
	for _, number := range work.pulls {
		steps := planned[number]
		if !options.dryRun {
			steps, err = work.do(ctx, desk, number, steps)
			errs = append(errs, err)
		}
		for _, step := range steps {
			rows = append(rows, stepRow{number, step.Run.ID, step.Run.Name, step.Run.URL, step.Action, step.Message})
		}
	}
	switch {
	case options.json:
		errs = append(errs, a.printJSON(rows))
	case len(rows) > 0:
		a.printSteps(rows, options.dryRun)
	case len(work.pulls) == 0:
		a.logf("Nothing to do: no open pull request has such a run.")
	}
	if err := errors.Join(errs...); err != nil || !slices.ContainsFunc(rows, stepRow.stuck) {
		return err
	}
	return errRed
}

func (w runsWork) do(ctx context.Context, desk commands.Repo, number int, steps []runstate.Decision) ([]runstate.Decision, error) {
	if w.dropsQueued && len(steps) > 0 {
		if err := desk.DropQueued(ctx, number); err != nil {
			return nil, err
		}
	}
	return runstate.Do(ctx, desk.Client, steps)
}

// planSteps goes on after an error, and leaves that pull request out.
func planSteps(ctx context.Context, desk commands.Repo, numbers []int, plan planner) (map[int][]runstate.Decision, error) {
	planned := map[int][]runstate.Decision{}
	var errs []error
	for _, number := range numbers {
		pull, err := desk.Client.PullRequest(ctx, number)
		if err == nil {
			planned[number], err = plan(ctx, desk, pull)
		}
		if errs = append(errs, err); err == nil && len(planned[number]) == 0 {
			planned[number] = []runstate.Decision{{Action: runstate.Leave}}
		}
	}
	return planned, errors.Join(errs...)
}

// confirm asks before a large batch.
func (a *app) confirm(steps map[int][]runstate.Decision) error {
	runs := 0
	for _, own := range steps {
		runs += len(slices.DeleteFunc(slices.Clone(own), func(step runstate.Decision) bool { return !step.Acts() }))
	}
	if runs <= largeBatch {
		return nil
	} else if !isTerminal(a.stdin) {
		return fmt.Errorf("nothing was done, since this concerns %d runs; see them with --dry-run, and go ahead with --yes", runs)
	}
	fmt.Fprintf(a.stderr, "This concerns %d runs. Go ahead? [y/N] ", runs)
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n') // no answer is a no
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("nothing was done")
	}
	return nil
}

func (a *app) printSteps(rows []stepRow, dryRun bool) {
	words := map[runstate.Action]string{
		runstate.RerunFailed: "re-run failed jobs", runstate.RerunAll: "re-run all jobs", runstate.Cancel: "cancel", runstate.Leave: "nothing to do",
		runstate.Served: "already restarted", runstate.Wait: "still in progress; try again when it has ended", runstate.Blocked: "refused: ", runstate.Paused: "refused: ",
	}
	steps := terminal.NewTable(a.stdout, "pull request", "workflow", "run", "action")
	for _, row := range rows {
		workflow := format.Plain(row.Workflow) // a pull request chooses the name
		steps.AppendRow(table.Row{fmt.Sprintf("#%d", row.PullRequest), workflow, row.URL, words[row.Action] + row.Reason})
	}
	steps.Render()
	if dryRun {
		a.logf("Dry run: nothing was changed.")
	}
}
