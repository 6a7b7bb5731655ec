package watch

import (
	"context"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/ci/status"
	"github.com/shardline/shardline/internal/github"
)

// Status returns what a pull request's CI States comment would say now, and how far its runs have got. It only reads.
func (w Watcher) Status(ctx context.Context, number int) (status.Pull, error) {
	pull, err := w.Client.PullRequest(ctx, number)
	if err != nil {
		return status.Pull{}, err
	}
	runs, err := runstate.HeadRuns(ctx, w.Client, pull)
	if err != nil {
		return status.Pull{}, err
	}
	reader := runstate.NewReader(w.Client, w.Config)
	all, err := reader.ReadAll(ctx, pull, runs)
	if err != nil {
		return status.Pull{}, err
	}
	comments, err := w.Client.Comments(ctx, number)
	for i := 0; i < len(all) && err == nil; i++ {
		facts := &all[i]
		reader.MarkBaseFailures(ctx, *facts)
		if facts.Run.Status != github.Completed {
			facts.RerunQueued = w.HasRequestedRerun(comments, facts.Run)
			facts.Latest.Jobs, err = w.Client.Jobs(ctx, facts.Run.ID)
		} else {
			_, err = reader.Decide(ctx, automatic, facts)
		}
	}
	return status.Describe(pull, all), err
}
