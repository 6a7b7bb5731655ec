// Package rerun restarts and cancels the runs of a pull request's head commit, for comments, the command line and watch.
//
// [Plan] and [PlanCancel] only read, and return one [Step] for each run. [Do] carries steps out. A caller with reasons
// of its own to restart a run writes the step itself:
//
//	steps, err := rerun.Do(ctx, client, []rerun.Step{{Run: run, Action: rerun.RerunFailed}})
package rerun

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// HeadRuns returns the runs that the pull request's own events started on its head commit, superseded ones too.
func HeadRuns(ctx context.Context, client *github.Client, pull github.PullRequest) ([]github.Run, error) {
	runs, err := github.Collect(client.Runs(ctx, github.RunFilter{HeadSHA: pull.HeadSHA}))
	return slices.DeleteFunc(runs, func(run github.Run) bool { return run.HeadSHA != pull.HeadSHA || !Belongs(run, pull) }), err
}

// Plan decides about the [Newest] of the given [HeadRuns], of a pull request for which there is no [Refusal].
// It reads a run's jobs, in one request, only where its conclusion does not tell whether it stopped at the gate.
// If any run is to be restarted, it also reads the pause issue and the history, where the configuration has them.
func Plan(ctx context.Context, client *github.Client, cfg *config.Config, pull github.PullRequest, runs []github.Run, request Request) ([]Step, error) {
	var steps []Step
	var readEnough bool
	for _, run := range slices.SortedStableFunc(slices.Values(Newest(runs)), byLength) {
		f := facts{run: run}
		if pipeline, ours := workflows.PipelineOf(run.Path); ours {
			rules := gate.RulesOf(cfg, pipeline)
			f.gate, f.optional = gate.Decide(rules, gate.Facts{Pull: pull}), rules.Optional
		}
		if !readEnough && needsJobs(request, f) {
			var err error
			if f.jobs, err = client.FirstJobs(ctx, run.ID); err != nil {
				return nil, err
			}
			readEnough = request.Thrifty && !idled(f.jobs)
		}
		steps = append(steps, decide(request, f))
	}
	slices.SortFunc(steps, func(a, b Step) int { return ByCreation(b.Run, a.Run) })
	return restrain(ctx, client, cfg, pull, steps)
}

// PlanCancel returns a step for each unfinished run of the head commit, those of /rerun-test too.
// Unless before is zero, it spares the attempts that started later.
func PlanCancel(ctx context.Context, client *github.Client, cfg *config.Config, pull github.PullRequest, before time.Time) ([]Step, error) {
	runs, err := HeadRuns(ctx, client, pull)
	if err != nil {
		return nil, err
	}
	if cfg.HasTests() {
		tests, err := TestsRuns(ctx, client)
		if err != nil {
			return nil, err
		}
		runs = append(runs, slices.DeleteFunc(tests, func(run github.Run) bool {
			request, _ := workflows.TestsRequestOf(run.Title)
			return request.PullRequest != pull.Number || request.Commit != pull.HeadSHA
		})...)
	}
	var steps []Step
	for _, run := range runs {
		if run.Status != github.Completed && (before.IsZero() || !run.StartedAt.After(before)) {
			steps = append(steps, Step{Run: run, Action: Cancel})
		}
	}
	return steps, nil
}

// TestsRuns returns the latest 100 runs of /rerun-test, of all pull requests. [workflows.TestsRequestOf] reads their titles.
func TestsRuns(ctx context.Context, client *github.Client) ([]github.Run, error) {
	runs, err := github.FirstPage(client.Runs(ctx, github.RunFilter{Workflow: workflows.File(workflows.Tests)}))
	return runs, github.IgnoreNotFound(err)
}

// Do carries out the steps, and returns them as they turned out: one that GitHub refuses gets another action.
// After an error it goes on with the other runs, and leaves that step out.
func Do(ctx context.Context, client *github.Client, steps []Step) ([]Step, error) {
	var done []Step
	var errs []error
	for _, step := range steps {
		if step, err := do(ctx, client, step); err != nil {
			errs = append(errs, err)
		} else {
			done = append(done, step)
		}
	}
	return done, errors.Join(errs...)
}

func do(ctx context.Context, client *github.Client, step Step) (Step, error) {
	var err error
	switch step.Action {
	case RerunFailed:
		err = client.RerunFailedJobs(ctx, step.Run.ID)
	case RerunAll:
		err = client.Rerun(ctx, step.Run.ID)
	case Cancel:
		err = client.Cancel(ctx, step.Run.ID)
	}
	switch {
	case errors.Is(err, github.ErrFinished):
		step.Action = Leave
	case errors.Is(err, github.ErrNotCancellable):
		step = blocked(step.Run, "GitHub cancels no run before it has queued it. Try again in a minute.")
	case errors.Is(err, github.ErrTooOld):
		step = blocked(step.Run, "It is too old: GitHub re-runs nothing after 30 days. Push a commit to get a new run.")
	case errors.Is(err, github.ErrNotRetriable):
		step = blocked(step.Run, "GitHub finds nothing in it to re-run. Push a commit to get a new run.")
	case errors.Is(err, github.ErrAlreadyRunning):
		now, err := client.Run(ctx, step.Run.ID)
		if step.Action = Wait; now.Attempt > step.Run.Attempt {
			step.Action = Served
		}
		return step, err
	default:
		return step, err
	}
	return step, nil
}
