package watch

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// staleAfter is when nobody waits any longer for the failed run of a branch.
const staleAfter = 48 * time.Hour

// reconcileBranches re-dispatches, on each branch, the newest run of each pipeline and of each workflow whose end
// starts a sweep. Other workflows may deploy, and a merge queue has dropped a group whose run failed.
func (s *sweep) reconcileBranches(ctx context.Context, event github.Event) {
	hasNewer := map[[3]string]bool{}
	for _, run := range slices.Backward(slices.SortedFunc(maps.Values(s.runs), runstate.ByCreation)) {
		watched := !workflows.IsOwn(run.Path) && (s.startsSweep(run) || event.Run != nil && event.Run.Path == run.Path)
		kind := [3]string{run.Path, run.Event, run.HeadBranch}
		wanted := run.Event == "workflow_dispatch" ||
			(run.Event == "push" || run.Event == "schedule") && !hasNewer[kind]
		hasNewer[kind] = true
		if wanted && watched && runstate.Shown(s.cfg, run) && run.Unsuccessful() {
			s.reconcileOnce(ctx, run, s.reconcileBranchRun)
		}
	}
}

func (s *sweep) reconcileBranchRun(ctx context.Context, listed github.Run) (done bool, err error) {
	if s.client.Now().Sub(listed.UpdatedAt) > staleAfter && !listed.UpdatedAt.IsZero() {
		return true, nil
	}
	run, err := s.client.Run(ctx, listed.ID)
	if err != nil {
		return false, err
	}
	facts, err := s.reader.Read(ctx, nil, run)
	if err != nil {
		return false, err
	}
	s.limiter.observe(facts)
	if runstate.Decide(automatic, facts).Reason != runstate.InfraFailure {
		return true, nil
	}
	since := github.RunFilter{Branch: run.HeadBranch, Event: run.Event, Since: run.CreatedAt}
	for later, err := range s.client.Runs(ctx, since) {
		if err != nil || later.Path == run.Path && later.HeadSHA != run.HeadSHA && runstate.ByCreation(later, run) > 0 {
			return true, err
		}
	}
	decision := s.throttle(&facts)
	if decision.Waits() {
		return false, nil
	}
	return true, s.restart(ctx, &facts, decision)
}
