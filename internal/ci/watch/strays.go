package watch

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
)

// tendStrays finds the pull requests of the runs that no listed one accounts for: the unfinished ones, the event's,
// and those that have just ended, whose event a newer one may have replaced.
func (s *sweep) tendStrays(ctx context.Context, event github.Event) {
	for _, run := range slices.SortedFunc(maps.Values(s.runs), runstate.ByCreation) {
		_, asked := runstate.TestsRequestOf(run)
		unfinished := run.Status != github.Completed && runstate.Shown(s.cfg, run)
		switch {
		case !asked && !runstate.IsPullRun(run):
		case !unfinished && !s.justEnded(run) && (event.Run == nil || event.Run.ID != run.ID || asked):
		case !slices.ContainsFunc(s.pulls, func(pull github.PullRequest) bool { return owns(pull, run) }):
			s.once(ctx, run, s.tendStray)
		}
	}
}

// justEnded reports whether a run has ended since the last ledger, perhaps on a quiet pull request that was not listed.
func (s *sweep) justEnded(run github.Run) bool {
	const longestSweep = 10 * time.Minute // a ledger is written at the end of its sweep
	return s.onlyRecent && runstate.Shown(s.cfg, run) && run.UpdatedAt.After(s.holder.UpdatedAt.Add(-longestSweep))
}

func owns(pull github.PullRequest, run github.Run) bool {
	if request, asked := runstate.TestsRequestOf(run); asked {
		return request.PullRequest == pull.Number
	}
	return runstate.Belongs(run, pull) && (run.HeadSHA == pull.HeadSHA || run.HeadBranch != "" && run.HeadRepository != "" && pull.HeadRepository != "")
}

// tendStray cancels a run whose pull request is closed. One that is open after all joins the survey.
func (s *sweep) tendStray(ctx context.Context, run github.Run) (done bool, err error) {
	pull, err := s.pullOf(ctx, run)
	switch {
	case err != nil:
		return false, err
	case pull.Open:
		s.pulls = append(s.pulls, pull)
		return false, nil
	case run.Status == github.Completed:
		return true, nil
	case pull.Number == 0:
		return false, nil
	case runstate.PipelineOf(run) == "" && !pull.ClosedAt.IsZero() && run.CreatedAt.After(pull.ClosedAt):
		return true, nil // the closing started it, to clean up or to deploy
	}
	outcome, err := runstate.Decision{Run: run, Action: runstate.Cancel}.Do(ctx, s.client)
	switch {
	case err != nil:
		return false, err
	case outcome.Action == runstate.Blocked:
		s.logf("Run %d of the closed #%d cannot be cancelled yet. The next sweep tries again.", run.ID, pull.Number)
		return false, nil
	case outcome.Acts():
		s.logf("Run %d is cancelled: #%d is closed.", run.ID, pull.Number)
	}
	return true, nil
}

// pullOf returns a run's open pull request, or else the last closed one, or else one with the number 0.
// It goes by the head's owner and branch, since the run of a fork names no pull request.
func (s *sweep) pullOf(ctx context.Context, run github.Run) (found github.PullRequest, err error) {
	if request, asked := runstate.TestsRequestOf(run); asked {
		found, err = s.client.PullRequest(ctx, request.PullRequest)
		return found, github.IgnoreNotFound(err)
	}
	filter := github.PullFilter{State: "all"}
	if run.HeadRepository != "" { // else the fork is deleted, which has just closed its pull request
		filter.Head = run.Head()
	}
	pulls, err := github.FirstPage(s.client.PullRequests(ctx, filter))
	for _, pull := range pulls {
		if owns(pull, run) && (found.Number == 0 || pull.Open) {
			found = pull
		}
	}
	return found, err
}
