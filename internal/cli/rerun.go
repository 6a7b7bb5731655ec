package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/chatops"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/rerun"
)

// A planner decides about the runs of a pull request.
type planner func(ctx context.Context, desk chatops.Desk, pull github.PullRequest, dryRun bool) ([]rerun.Step, error)

func (a *app) rerunCommand() *cobra.Command {
	return a.runsCommand(&cobra.Command{
		Use:   "rerun PULL...",
		Short: "Re-run what failed on pull requests, as /rerun-failed-ci does",
		Long: `Re-runs what failed, was cancelled or timed out in the newest run of each workflow on the head commit.
The status is 1 if a run could not be restarted. Unlike the comment, this does not wait for an unfinished run.`,
		Example: "  shardline rerun 1234\n  shardline rerun --dry-run 1234 1240",
	}, func(ctx context.Context, desk chatops.Desk, pull github.PullRequest, _ bool) ([]rerun.Step, error) {
		if refusal := rerun.Refusal(pull); refusal != "" {
			return []rerun.Step{{Action: rerun.Blocked, Reason: refusal}}, nil
		}
		runs, err := rerun.HeadRuns(ctx, desk.Client, pull)
		if err != nil {
			return nil, err
		}
		return rerun.Plan(ctx, desk.Client, desk.Config, pull, runs, rerun.Request{})
	})
}

func (a *app) cancelCommand() *cobra.Command {
	return a.runsCommand(&cobra.Command{
		Use:     "cancel PULL...",
		Short:   "Cancel the unfinished runs of pull requests, as /cancel-ci does",
		Example: "  shardline cancel 1234\n  shardline cancel --dry-run 1234 1240",
	}, func(ctx context.Context, desk chatops.Desk, pull github.PullRequest, dryRun bool) ([]rerun.Step, error) {
		if !dryRun {
			if err := desk.DropQueued(ctx, pull.Number); err != nil {
				return nil, err
			}
		}
		return rerun.PlanCancel(ctx, desk.Client, desk.Config, pull, time.Time{})
	})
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

func (a *app) runsCommand(cmd *cobra.Command, plan planner) *cobra.Command {
	dryRun := cmd.Flags().Bool("dry-run", false, "only show what would be done")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		numbers, err := pullNumbers(args)
		if err != nil {
			return err
		}
		desk, err := a.desk(cmd.Context())
		if err != nil {
			return err
		}
		rows := []stepRow{}
		var errs []error
		for _, number := range numbers {
			steps, err := takeSteps(cmd.Context(), desk, number, plan, *dryRun)
			if errs = append(errs, err); len(steps) == 0 && err == nil {
				steps = []rerun.Step{{Action: rerun.Leave}}
			}
			for _, step := range steps {
				rows = append(rows, stepRow{number, step.Run.ID, step.Run.Name, step.Run.URL, step.Action, step.Reason})
			}
		}
		if *asJSON {
			errs = append(errs, a.printJSON(rows))
		} else if len(rows) > 0 {
			a.printSteps(rows, *dryRun)
		}
		stuck := func(row stepRow) bool { return row.Action == rerun.Blocked || row.Action == rerun.Wait }
		if err := errors.Join(errs...); err != nil || !slices.ContainsFunc(rows, stuck) {
			return err
		}
		return errRed
	}
	return cmd
}

func takeSteps(ctx context.Context, desk chatops.Desk, number int, plan planner, dryRun bool) ([]rerun.Step, error) {
	pull, err := desk.Client.PullRequest(ctx, number)
	if err != nil {
		return nil, err
	}
	steps, err := plan(ctx, desk, pull, dryRun)
	if err != nil || dryRun {
		return steps, err
	}
	return rerun.Do(ctx, desk.Client, steps)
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
		rerun.Served: "already restarted", rerun.Wait: "still in progress; try again when it has ended", rerun.Blocked: "refused: ",
	}
	var lines []table.Row
	for _, row := range rows {
		workflow := strconv.Quote(row.Workflow) // a pull request chooses the name, control characters and all
		lines = append(lines, table.Row{fmt.Sprintf("#%d", row.PullRequest), strings.Trim(workflow, `"`), row.URL, words[row.Action] + row.Reason})
	}
	a.printTable(table.Row{"pull request", "workflow", "run", "action"}, lines)
	if dryRun {
		a.logf("Dry run: nothing was changed.")
	}
}
