package cli

import (
	"context"
	"errors"
	"time"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/git"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/workflows"
)

// quarantine returns the files whose failures do not block. A change cannot excuse its own: where one is under test,
// the quarantine is its base's, and there is none if that cannot be read.
func (a *app) quarantine(ctx context.Context, own config.Quarantine) map[string]string {
	base, err := a.baseCommit(ctx)
	if err == nil && base == "" {
		return own.Active(time.Now())
	}
	var ofBase config.Quarantine
	if err == nil {
		ofBase, err = project.QuarantineAt(ctx, a.root, base, a.configInRepository())
	}
	if err != nil && len(own) > 0 {
		a.logf("no test is in quarantine, since the base branch's configuration cannot be read: %v", err)
	}
	return ofBase.Active(time.Now())
}

// baseCommit returns the commit that the change under test is to go on, or "" if no change is under test.
func (a *app) baseCommit(ctx context.Context) (string, error) {
	switch a.getenv("GITHUB_EVENT_NAME") {
	case "pull_request", "merge_group", "workflow_dispatch":
	default:
		return "", nil
	}
	event, err := github.ReadEvent(a.getenv)
	base := event.BaseSHA
	switch {
	case err != nil:
		return "", err
	case event.PullRequest != nil: // the event's own base may be older than the merge's
		return git.MergedInto(ctx, a.root, event.HeadSHA)
	case event.Inputs[workflows.InputPullRequest] != "":
		base = a.getenv("GITHUB_SHA")
	case event.Name == "workflow_dispatch":
		return "", nil
	}
	if base == "" {
		return "", errors.New("the event names no base")
	}
	return base, nil
}
