package watch

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// findings are what a poll has found.
type findings struct {
	// news is set if a sweep is needed, and search if a person has started the workflow.
	news, search bool
	// newCommit is set if the default branch has moved on, perhaps with another configuration or other permissions.
	newCommit bool
	// successor is set if another run of the watch workflow is ready to start, and alone if there is known to be none.
	successor, alone bool
}

// poll always asks for the same addresses, so that an answer is free of the rate limit unless it has changed.
// A sweep reads both lists too, and then gets them free.
func (x *waiter) poll(ctx context.Context) (found findings, err error) {
	defer x.readClock()
	newest, err := github.FirstPage(x.client.Runs(ctx, github.RunFilter{}))
	if err != nil {
		return found, err
	}
	found = x.findEvents(newest)
	running, err := github.Collect(x.client.Runs(ctx, github.RunFilter{Status: github.InProgress}))
	if err != nil {
		return found, err
	}
	ended, err := x.follow(ctx, slices.Concat(running, newest))
	found.news = found.news || ended
	if err == nil {
		found.newCommit, err = x.branchHasMoved(ctx)
	}
	return found, err
}

// findEvents finds the events that this job keeps from being served. Each has created a run of the watch workflow.
func (x *waiter) findEvents(newest []github.Run) (found findings) {
	seenBefore := func(run github.Run) bool { return x.polled[run.ID] || run.ID == x.job.RunID }
	found.news = len(newest) == page && !slices.ContainsFunc(newest, seenBefore) // such a run may be on the next page
	for _, run := range newest {
		isNew := !seenBefore(run)
		x.polled[run.ID] = true
		if run.Workflow() != workflows.File(workflows.Watch) || run.ID <= x.job.RunID || run.Conclusion == github.Skipped {
			continue
		}
		// What would be a whole sweep, this job makes by its own clock.
		scope := x.scopeOf(github.Event{Name: run.Event, Sender: run.Actor})
		found.news = found.news || isNew && scope == recentScope
		found.search = found.search || isNew && scope == searchScope
		found.successor = found.successor || run.Status != github.Completed
	}
	found.alone = !found.successor
	return found
}

// follow reports whether a followed attempt has ended. It asks only for those that are not listed.
func (x *waiter) follow(ctx context.Context, listed []github.Run) (ended bool, err error) {
	known := x.known.runs
	for _, id := range slices.Sorted(maps.Keys(known)) {
		last := known[id]
		if last.Status == github.Completed {
			continue
		}
		run, err := x.readRun(ctx, id, listed)
		switch {
		case errors.Is(err, github.ErrNotFound):
			delete(known, id)
			delete(x.pending.runs, id)
			ended = true
		case err != nil:
			return ended, err
		case run.Attempt >= last.Attempt: // GitHub may not show a new attempt at once
			known[id] = run
			ended = ended || run.Status == github.Completed || run.Attempt > last.Attempt
		}
	}
	for _, run := range listed {
		if run.Status != github.Completed && x.follows(run) && run.Attempt > known[run.ID].Attempt {
			known[run.ID] = run
		}
	}
	return ended, nil
}

func (x *waiter) readRun(ctx context.Context, id int64, listed []github.Run) (github.Run, error) {
	if i := slices.IndexFunc(listed, func(run github.Run) bool { return run.ID == id }); i >= 0 {
		return listed[i], nil
	}
	return x.client.Run(ctx, id)
}

func (x *waiter) branchHasMoved(ctx context.Context) (bool, error) {
	if x.job.Commit == "" {
		return false, nil
	}
	for tip, err := range x.client.Commits(ctx, "") {
		return err == nil && tip.SHA != x.job.Commit, err
	}
	return false, nil
}
