package runstate

import (
	"context"
	"strings"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// FailedBefore returns the tests that failed in the pipeline's latest finished run of an earlier commit of the
// pull request, in at most 3 requests. That run's code could have written any list, so it may only reorder tests.
func FailedBefore(
	ctx context.Context, client *github.Client, pipeline string, pull github.PullRequest,
) ([]shards.TestID, error) {
	runs, err := github.FirstPage(client.Runs(ctx, github.RunFilter{
		Workflow: workflows.File(pipeline), Event: "pull_request", Branch: pull.HeadBranch, Status: github.Completed,
	}))
	var previous github.Run
	for _, run := range runs {
		sameRepository := strings.EqualFold(run.HeadRepository, pull.HeadRepository)
		if sameRepository && run.HeadSHA != pull.HeadSHA && run.ID > previous.ID {
			previous = run
		}
	}
	if err != nil || !previous.Unsuccessful() {
		return nil, err
	}
	verdict, err := VerdictOf(ctx, client, previous)
	if verdict == nil {
		return nil, err
	}
	var failed []shards.TestID
	for _, result := range verdict.Where(shards.Result.CodeFailed) {
		failed = append(failed, result.TestID)
	}
	return failed, nil
}
