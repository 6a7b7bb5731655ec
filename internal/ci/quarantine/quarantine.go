// Package quarantine decides whose quarantine applies. A change cannot excuse its own failures, so the quarantine of
// a change under test is that of its base.
package quarantine

import (
	"context"
	"errors"
	"slices"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/git"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/workflows"
)

// Trusted returns the quarantine that applies: own, or the base's if a change is under test.
// If the base's cannot be read there is none.
func Trusted(
	ctx context.Context, getenv func(string) string, at config.Location, own config.Quarantine,
) (config.Quarantine, error) {
	base, err := baseCommit(ctx, getenv, at.Root)
	if err != nil {
		return nil, err
	}
	if base == "" {
		return own, nil
	}
	return project.QuarantineAt(ctx, at.Root, base, at.ConfigInRepository(), at.CommandNames...)
}

// baseCommit returns the commit that the change under test is to go on, or "" if no change is under test.
func baseCommit(ctx context.Context, getenv func(string) string, root string) (string, error) {
	if !slices.Contains([]string{"pull_request", "merge_group", "workflow_dispatch"}, getenv("GITHUB_EVENT_NAME")) {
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
