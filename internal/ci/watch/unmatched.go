package watch

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
)

// reconcileUnmatchedRuns finds the pull requests of the runs that match no listed one: the unfinished runs, the
// event's, and those that have just ended, whose event a newer one may have replaced.
func (s *sweep) reconcileUnmatchedRuns(ctx context.Context, event github.Event) {
	for _, run := range slices.SortedFunc(maps.Values(s.runs), runstate.ByCreation) {
		_, asked := runstate.TestsRequestOf(run)
		ofEvent := !asked && event.Run != nil && event.Run.ID == run.ID
		active := runstate.Shown(s.cfg, run) && (run.Status != github.Completed || s.justEnded(run))
		matches := func(pull github.PullRequest) bool { return owns(pull, run) }
		if (asked || runstate.IsPullRun(run)) && (active || ofEvent) && !slices.ContainsFunc(s.pulls, matches) {
			s.reconcileOnce(ctx, run, s.reconcileUnmatchedRun)
		}
	}
}

// justEnded reports whether a run has ended since the last checkpoint, perhaps on a pull request that was not listed.
func (s *sweep) justEnded(run github.Run) bool {
	const longestSweep = 10 * time.Minute // a checkpoint is written at the end of its sweep
	return s.onlyRecent && run.UpdatedAt.After(s.checkpointComment.UpdatedAt.Add(-longestSweep))
}

func owns(pull github.PullRequest, run github.Run) bool {
	if request, asked := runstate.TestsRequestOf(run); asked {
		return request.PullRequest == pull.Number
	}
	headsKnown := run.HeadBranch != "" && run.HeadRepository != "" && pull.HeadRepository != ""
	return runstate.Belongs(run, pull) && (run.HeadSHA == pull.HeadSHA || headsKnown)
}

// reconcileUnmatchedRun cancels a run whose pull request is closed. One that is open after all joins the snapshot.
func (s *sweep) reconcileUnmatchedRun(ctx context.Context, run github.Run) (done bool, err error) {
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
