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

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/internal/oncall/fetch"
)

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
	return a.runsCommand(cmd, func(ctx context.Context, desk commands.Repo, args []string) (runsWork, error) {
		if *faults {
			return a.machineFaultsWork(ctx, desk, since)
		}
		pulls, err := pullNumbers(args)
		return runsWork{pulls: pulls, plan: rerunPlanner(func(github.PullRequest, github.Run) bool { return true })}, err
	})
}

// machineFaultsWork takes only the very attempts that were found lost, since a run may have had another by now.
func (a *app) machineFaultsWork(ctx context.Context, desk commands.Repo, since oncall.Since) (runsWork, error) {
	s, err := a.snapshot(ctx, since, fetch.Pulls)
	if err != nil {
		return runsWork{}, err
	} else if s.Incomplete != "" {
		return runsWork{}, cutShort(s)
	}
	lost, err := fetch.LostToFleet(ctx, desk.Client, s)
	isLost := func(pull github.PullRequest, run github.Run) bool {
		return slices.ContainsFunc(lost[pull.Number], func(l github.Run) bool { return l.ID == run.ID && l.Attempt == run.Attempt })
	}
	return runsWork{pulls: slices.Sorted(maps.Keys(lost)), plan: rerunPlanner(isLost)}, err
}

// rerunPlanner returns a planner for those of the head's newest runs that are wanted.
func rerunPlanner(wanted func(github.PullRequest, github.Run) bool) planner {
	return func(ctx context.Context, desk commands.Repo, pull github.PullRequest) ([]runstate.Decision, error) {
		if refusal := runstate.Refusal(pull); refusal != "" {
			return []runstate.Decision{{Action: runstate.Blocked, Message: refusal}}, nil
		}
		runs, err := runstate.HeadRuns(ctx, desk.Client, pull)
		if err != nil {
			return nil, err
		}
		runs = slices.DeleteFunc(runstate.Newest(runs), func(run github.Run) bool { return !wanted(pull, run) })
		return runstate.Plan(ctx, desk.Client, desk.Config, pull, runs, runstate.Request{})
	}
}

func (a *app) cancelCommand() *cobra.Command {
	return a.runsCommand(&cobra.Command{
		Use:     "cancel PULL...",
		Short:   "Cancel the unfinished runs of pull requests, as /cancel-ci does",
		Example: "  shardline cancel 1234\n  shardline cancel --dry-run 1234 1240",
		Args:    cobra.MinimumNArgs(1),
	}, func(_ context.Context, _ commands.Repo, args []string) (runsWork, error) {
		pulls, err := pullNumbers(args)
		return runsWork{pulls: pulls, plan: planCancel, dropsQueued: true}, err
	})
}

func planCancel(ctx context.Context, desk commands.Repo, pull github.PullRequest) ([]runstate.Decision, error) {
	return runstate.PlanCancel(ctx, desk.Client, desk.Config, pull, time.Time{})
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
