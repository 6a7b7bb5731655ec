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

// tendBranches re-dispatches, on each branch, the newest run of each pipeline and of each workflow whose end starts a
// sweep. Other workflows may deploy, and a merge queue has dropped a group whose run failed.
func (s *sweep) tendBranches(ctx context.Context, event github.Event) {
	newer := map[[3]string]bool{}
	for _, run := range slices.Backward(slices.SortedFunc(maps.Values(s.runs), runstate.ByCreation)) {
		watched := !workflows.IsOwn(run.Path) && (s.startsSweep(run) || event.Run != nil && event.Run.Path == run.Path)
		line := [3]string{run.Path, run.Event, run.HeadBranch}
		wanted := run.Event == "workflow_dispatch" || (run.Event == "push" || run.Event == "schedule") && !newer[line]
		if newer[line] = true; wanted && watched && runstate.Shown(s.cfg, run) && run.Unsuccessful() {
			s.once(ctx, run, s.tendBranch)
		}
	}
}

func (s *sweep) tendBranch(ctx context.Context, listed github.Run) (done bool, err error) {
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
	s.brake.observe(facts)
	if runstate.Decide(automatic, facts).Reason != runstate.InfraFailure {
		return true, nil
	}
	for later, err := range s.client.Runs(ctx, github.RunFilter{Branch: run.HeadBranch, Event: run.Event, Since: run.CreatedAt}) {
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
