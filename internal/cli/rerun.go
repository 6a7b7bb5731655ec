package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/chatops"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/internal/render"
	"github.com/shardline/shardline/internal/rerun"
)

// A planner decides about the runs of a pull request. It changes nothing.
type planner func(context.Context, chatops.Desk, github.PullRequest) ([]rerun.Step, error)

// runsWork is what sets rerun and cancel apart.
type runsWork struct {
	// choose returns the numbers of the pull requests.
	choose func(ctx context.Context, desk chatops.Desk, args []string) ([]int, error)
	plan   planner
	// dropsQueued also drops the reruns that comments have asked for.
	dropsQueued bool
}

func (w runsWork) do(ctx context.Context, desk chatops.Desk, number int, steps []rerun.Step) ([]rerun.Step, error) {
	if w.dropsQueued && len(steps) > 0 {
		if err := desk.DropQueued(ctx, number); err != nil {
			return nil, err
		}
	}
	return rerun.Do(ctx, desk.Client, steps)
}

func (a *app) rerunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rerun PULL... | --machine-faults",
		Short: "Re-run what failed on pull requests, as /rerun-failed-ci does",
		Long: `Re-run what failed, was cancelled or timed out in the newest run of each workflow on the head commit.
The status is 1 if a run could not be restarted. Unlike the comment, this does not wait for an unfinished run.`,
		Example: "  shardline rerun 1234\n  shardline rerun --dry-run 1234 1240\n  shardline rerun --machine-faults --since 3h",
	}
	since := oncall.Ago("6h")
	addSinceFlag(cmd, &since)
	faults := cmd.Flags().Bool("machine-faults", false, "take every open pull request's runs that only machines have failed in the period")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *faults != (len(args) == 0) || !*faults && cmd.Flags().Changed("since") {
			return errors.New("give either the numbers of pull requests, or --machine-faults with or without --since")
		}
		return nil
	}
	var lost map[int][]github.Run
	return a.runsCommand(cmd, runsWork{choose: func(ctx context.Context, desk chatops.Desk, args []string) (_ []int, err error) {
		if !*faults {
			return pullNumbers(args)
		}
		lost, err = a.lostToFleet(ctx, desk, since)
		return slices.Sorted(maps.Keys(lost)), err
	}, plan: func(ctx context.Context, desk chatops.Desk, pull github.PullRequest) ([]rerun.Step, error) {
		if refusal := rerun.Refusal(pull); refusal != "" {
			return []rerun.Step{{Action: rerun.Blocked, Reason: refusal}}, nil
		}
		runs, err := rerun.HeadRuns(ctx, desk.Client, pull)
		if err != nil {
			return nil, err
		}
		runs = slices.DeleteFunc(rerun.Newest(runs), func(run github.Run) bool {
			return *faults && !slices.ContainsFunc(lost[pull.Number], func(l github.Run) bool { return l.ID == run.ID && l.Attempt == run.Attempt })
		})
		return rerun.Plan(ctx, desk.Client, desk.Config, pull, runs, rerun.Request{})
	}})
}

func (a *app) cancelCommand() *cobra.Command {
	return a.runsCommand(&cobra.Command{
		Use:     "cancel PULL...",
		Short:   "Cancel the unfinished runs of pull requests, as /cancel-ci does",
		Example: "  shardline cancel 1234\n  shardline cancel --dry-run 1234 1240",
		Args:    cobra.MinimumNArgs(1),
	}, runsWork{dropsQueued: true, choose: func(_ context.Context, _ chatops.Desk, args []string) ([]int, error) {
		return pullNumbers(args)
	}, plan: func(ctx context.Context, desk chatops.Desk, pull github.PullRequest) ([]rerun.Step, error) {
		return rerun.PlanCancel(ctx, desk.Client, desk.Config, pull, time.Time{})
	}})
}

// stepRow is a line of the output of rerun and cancel.
type stepRow struct {
	PullRequest int          `json:"pull_request"`
	Run         int64        `json:"run,omitempty"`
	Workflow    string       `json:"workflow,omitempty"`
	URL         string       `json:"url,omitempty"`
	Action      rerun.Action `json:"action"`
	Reason      string       `json:"reason,omitempty"`
}

func (a *app) runsCommand(cmd *cobra.Command, work runsWork) *cobra.Command {
	dryRun := cmd.Flags().Bool("dry-run", false, "only show what would be done")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	yes := cmd.Flags().BoolP("yes", "y", false, fmt.Sprintf("do not ask before acting on more than %d runs", largeBatch))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		desk, err := a.desk(cmd.Context(), fromAnywhere)
		if err != nil {
			return err
		}
		numbers, err := work.choose(cmd.Context(), desk, args)
		if err != nil {
			return err
		}
		planned, err := planSteps(cmd.Context(), desk, numbers, work.plan)
		errs := []error{err}
		if !*dryRun && !*yes {
			if err := a.confirm(planned); err != nil {
				return err
			}
		}
		rows := []stepRow{}
		for _, number := range numbers {
			steps := planned[number]
			if !*dryRun {
				steps, err = work.do(cmd.Context(), desk, number, steps)
				errs = append(errs, err)
			}
			for _, step := range steps {
				rows = append(rows, stepRow{number, step.Run.ID, step.Run.Name, step.Run.URL, step.Action, step.Reason})
			}
		}
		if *asJSON {
			errs = append(errs, a.printJSON(rows))
		} else if len(rows) > 0 {
			a.printSteps(rows, *dryRun)
		} else if len(numbers) == 0 {
			a.logf("Nothing to do: no open pull request has such a run.")
		}
		stuck := func(row stepRow) bool { return row.Action == rerun.Blocked || rerun.Step{Action: row.Action}.Waits() }
		if err := errors.Join(errs...); err != nil || !slices.ContainsFunc(rows, stuck) {
			return err
		}
		return errRed
	}
	return cmd
}

// planSteps goes on after an error, and leaves that pull request out.
func planSteps(ctx context.Context, desk chatops.Desk, numbers []int, plan planner) (map[int][]rerun.Step, error) {
	planned := map[int][]rerun.Step{}
	var errs []error
	for _, number := range numbers {
		pull, err := desk.Client.PullRequest(ctx, number)
		if err == nil {
			planned[number], err = plan(ctx, desk, pull)
		}
		if errs = append(errs, err); err == nil && len(planned[number]) == 0 {
			planned[number] = []rerun.Step{{Action: rerun.Leave}}
		}
	}
	return planned, errors.Join(errs...)
}

// pullNumbers reads 1234 or #1234, and drops repeats.
func pullNumbers(args []string) ([]int, error) {
	var numbers []int
	for _, arg := range args {
		number, err := strconv.Atoi(strings.TrimPrefix(arg, "#"))
		if err != nil || number < 1 {
			return nil, fmt.Errorf("%q is not the number of a pull request", arg)
		}
		if !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
	}
	return numbers, nil
}

func (a *app) printSteps(rows []stepRow, dryRun bool) {
	words := map[rerun.Action]string{
		rerun.RerunFailed: "re-run failed jobs", rerun.RerunAll: "re-run all jobs", rerun.Cancel: "cancel", rerun.Leave: "nothing to do",
		rerun.Served: "already restarted", rerun.Wait: "still in progress; try again when it has ended", rerun.Blocked: "refused: ", rerun.Paused: "refused: ",
	}
	steps := render.NewTable(a.stdout, "pull request", "workflow", "run", "action")
	for _, row := range rows {
		workflow := strconv.Quote(row.Workflow) // a pull request chooses the name, control characters and all
		steps.AppendRow(table.Row{fmt.Sprintf("#%d", row.PullRequest), strings.Trim(workflow, `"`), row.URL, words[row.Action] + row.Reason})
	}
	steps.Render()
	if dryRun {
		a.logf("Dry run: nothing was changed.")
	}
}
