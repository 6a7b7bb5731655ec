// Package bulk reruns or cancels the runs of several pull requests. An error with one does not stop the others.
package bulk

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
)

// A Plan holds what is to be done to the runs of some pull requests. Making one changes nothing.
type Plan struct {
	// Pulls are the numbers of the pull requests.
	Pulls []int
	// Err holds the errors so far.
	Err error

	repo      commands.Repo
	decisions map[int][]runstate.Decision
	// dropsQueued also drops the reruns that comments have asked for.
	dropsQueued bool
}

// Rerun plans to rerun the newest runs of each pull request's head. If only is not nil, it lists the attempts to take.
func Rerun(ctx context.Context, repo commands.Repo, pulls []int, only map[int][]github.Run) *Plan {
	return newPlan(ctx, repo, pulls, func(pull github.PullRequest) ([]runstate.Decision, error) {
		if refusal := runstate.Refusal(pull); refusal != "" {
			return []runstate.Decision{{Action: runstate.Blocked, Message: refusal}}, nil
		}
		runs, err := runstate.HeadRuns(ctx, repo.Client, pull)
		if err != nil {
			return nil, err
		}
		runs = slices.DeleteFunc(runstate.Newest(runs), func(run github.Run) bool {
			sameAttempt := func(other github.Run) bool { return other.ID == run.ID && other.Attempt == run.Attempt }
			return only != nil && !slices.ContainsFunc(only[pull.Number], sameAttempt)
		})
		return runstate.Plan(ctx, repo.Client, repo.Config, pull, runs, runstate.Request{})
	})
}

// Cancel plans to cancel the unfinished runs of each pull request.
func Cancel(ctx context.Context, repo commands.Repo, pulls []int) *Plan {
	plan := newPlan(ctx, repo, pulls, func(pull github.PullRequest) ([]runstate.Decision, error) {
		return runstate.PlanCancel(ctx, repo.Client, repo.Config, pull, time.Time{})
	})
	plan.dropsQueued = true
	return plan
}

func newPlan(
	ctx context.Context, repo commands.Repo, pulls []int, decide func(github.PullRequest) ([]runstate.Decision, error),
) *Plan {
	p := &Plan{Pulls: pulls, repo: repo, decisions: map[int][]runstate.Decision{}}
	for _, number := range pulls {
		pull, err := repo.Client.PullRequest(ctx, number)
		if err == nil {
			p.decisions[number], err = decide(pull)
		}
		if err == nil && len(p.decisions[number]) == 0 {
			p.decisions[number] = []runstate.Decision{{Action: runstate.Leave}}
		}
		p.Err = errors.Join(p.Err, err)
	}
	return p
}

// Runs returns the number of runs that [Plan.Do] would restart or cancel.
func (p *Plan) Runs() (runs int) {
	for _, decisions := range p.decisions {
		for _, decision := range decisions {
			if decision.Acts() {
				runs++
			}
		}
	}
	return runs
}

// Do carries the plan out. Afterwards the plan holds what was done.
func (p *Plan) Do(ctx context.Context) {
	for _, number := range p.Pulls {
		var done []runstate.Decision
		var err error
		if p.dropsQueued && len(p.decisions[number]) > 0 {
			err = p.repo.DropQueued(ctx, number)
		}
		if err == nil {
			done, err = runstate.Do(ctx, p.repo.Client, p.decisions[number])
		}
		p.decisions[number] = done
		p.Err = errors.Join(p.Err, err)
	}
}
