package watch

import (
	"context"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/ci/rerun"
	"github.com/shardline/shardline/internal/ci/states"
	"github.com/shardline/shardline/internal/github"
)

// Status returns what a pull request's CI States comment would say now, and how far its runs have got. It only reads.
func (w Watcher) Status(ctx context.Context, number int) (states.Pull, error) {
	pull, err := w.Client.PullRequest(ctx, number)
	if err != nil {
		return states.Pull{}, err
	}
	runs, err := rerun.HeadRuns(ctx, w.Client, pull)
	if err != nil {
		return states.Pull{}, err
	}
	all, err := states.GatherAll(ctx, w.Client, w.Config, pull, runs)
	if err != nil {
		return states.Pull{}, err
	}
	comments, err := w.Client.Comments(ctx, number)
	pause, hindsight := gate.NewPause(w.Client, w.Config.Gate), states.NewHindsight(w.Client, w.Config)
	for i := 0; i < len(all) && err == nil; i++ {
		facts := &all[i]
		hindsight.Revise(ctx, pull, *facts)
		if facts.Run.Status != github.Completed {
			facts.Remembered = w.HasRequestedRerun(comments, facts.Run)
			facts.Latest.Jobs, err = w.Client.Jobs(ctx, facts.Run.ID)
		} else if due := facts.Due(w.Config.Watch); due != states.Nothing {
			facts.Held = rerun.Refusal(pull)
			err = holdForPause(ctx, pause, pull, facts, due)
		}
	}
	return states.Describe(w.Config, pull, all), err
}
