package status

import (
	"context"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
)

// Read returns what a pull request's CI States comment would say now, and how far its runs have got.
func Read(ctx context.Context, repo commands.Repo, number int) (Pull, error) {
	pull, err := repo.Client.PullRequest(ctx, number)
	if err != nil {
		return Pull{}, err
	}
	runs, err := runstate.HeadRuns(ctx, repo.Client, pull)
	if err != nil {
		return Pull{}, err
	}
	reader := runstate.NewReader(repo.Client, repo.Config)
	all, err := reader.ReadAll(ctx, pull, runs)
	if err != nil {
		return Pull{}, err
	}
	comments, err := repo.Client.Comments(ctx, number)
	for i := 0; i < len(all) && err == nil; i++ {
		facts := &all[i]
		reader.MarkBaseFailures(ctx, *facts)
		if facts.Run.Status == github.Completed {
			_, err = reader.Decide(ctx, runstate.Request{Automatic: true}, facts) // it adds the pause to the facts
		} else {
			facts.RerunQueued = repo.HasRequestedRerun(comments, facts.Run)
			facts.Latest.Jobs, err = repo.Client.Jobs(ctx, facts.Run.ID)
		}
	}
	return Describe(pull, all), err
}
