// Package watch does what no person should have to after a run: it re-dispatches what the runners lost, starts runs
// whose gate has opened, cancels those of closed pull requests, and keeps the CI States comments.
//
// A sweep reads a few lists (snapshot.go), compares them with the last sweep's checkpoint to find the pull requests
// that changed (pulls.go), and reconciles only those (reconcile.go). It decides from what GitHub says then, so it can
// be repeated. For work that no event will announce (pending.go), the job can stay and poll (wait.go).
package watch

import (
	"context"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
)

// Watcher watches one repository.
type Watcher struct {
	client *github.Client
	cfg    *config.Config
	logf   func(format string, args ...any)
	// commands finishes the comment commands that are still pending.
	commands commands.Repo
}

// New returns the watcher of a repository.
func New(repo commands.Repo) Watcher { return Watcher{repo.Client, repo.Config, repo.Logf, repo} }

// Sweep reconciles the event's own run or pull request, and then the whole repository. It goes on after an error, and
// leaves what it could not do to the next sweep. Only one sweep may run at a time.
func (w Watcher) Sweep(ctx context.Context, event github.Event) error {
	s := w.sweepOnce(ctx, event, w.scopeOf(event), memory{})
	s.storeCheckpoint(ctx)
	return s.err()
}
