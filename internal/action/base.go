package action

import (
	"context"
	"errors"

	"github.com/shardline/shardline/internal/git"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// BaseCommit returns the commit that the change under test is to go on, or "" if no change is under test.
func BaseCommit(ctx context.Context, getenv func(string) string, root string) (string, error) {
	switch getenv("GITHUB_EVENT_NAME") {
	case "pull_request", "merge_group", "workflow_dispatch":
	default:
		return "", nil
	}
	event, err := github.ReadEvent(getenv)
	base := event.BaseSHA
	switch {
	case err != nil:
		return "", err
	case event.PullRequest != nil: // the event's own base may be older than the merge's
		return git.MergedInto(ctx, root, event.HeadSHA)
	case event.Inputs[workflows.InputPullRequest] != "":
		base = getenv("GITHUB_SHA")
	case event.Name == "workflow_dispatch":
		return "", nil
	}
	if base == "" {
		return "", errors.New("the event names no base")
	}
	return base, nil
}
