package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

const (
	// PollInterval is the usual [Job.Interval].
	PollInterval = 30 * time.Second
	// paidIntervals lie between a poll that used up requests and the next. With a sweep, that stays under two minutes.
	paidIntervals = 3
	// handOverAfter is well within the hour that an App's token lasts.
	handOverAfter = 45 * time.Minute
	// giveUpAfter adds the longest wait for the rate limit. The workflow's timeout-minutes is longer still.
	giveUpAfter = handOverAfter + 65*time.Minute
	// wholeSweepEvery stands in for the schedule, whose runs cannot start while this job holds the concurrency group.
	wholeSweepEvery = 10 * time.Minute
	// A sweep that GitHub failed is tried again after 1, 2, 4, 8, 8 and 8 minutes.
	maxRetries, longestRetryPause = 6, 8 * time.Minute
)

// Job is the job of the watch workflow in which [Watcher.Wait] runs.
type Job struct {
	RunID int64
	// Commit is the default branch's commit that is checked out, or "" if that is not known.
	Commit string
	// Interval is the time between two polls that are free of the rate limit.
	Interval time.Duration
}

// waiter is the state of [Watcher.Wait].
type waiter struct {
	Watcher
	job Job
	// now goes by GitHub's clock, and moves on while GitHub does not answer.
	now, lastWholeSweep, nextPoll time.Time

	pending pending
	known   memory
	// latest is the latest sweep.
	latest *sweep
	// polled holds the newest runs that a poll has seen, by their ids.
	polled map[int64]bool

	// failures counts the sweeps in a row that GitHub has failed.
	failures int
	// retryAt is when to repeat a failed sweep, or zero. Before rateReset no request is made.
	retryAt, rateReset time.Time
	// cannotDispatch is set once GitHub has refused to start the watch workflow.
	cannotDispatch bool
}

// Wait is like [Watcher.Sweep], and then stays for as long as there is work that no event will announce. It polls, and
// sweeps again on any news. Before its job is too old, or once its checkout is, it hands over to a new run.
//
// The workflow's concurrency group lets one job run and keeps one more run ready, which starts when this one ends.
func (w Watcher) Wait(ctx context.Context, event github.Event, job Job) error {
	x := &waiter{Watcher: w, job: job, known: memory{runs: map[int64]github.Run{}}, polled: map[int64]bool{}}
	x.sweep(ctx, event, w.scopeOf(event))
	handedOver, err := x.stay(ctx)
	x.latest.storeLedger(ctx)
	if handedOver || err != nil {
		return err
	}
	return x.latest.err()
}

func (x *waiter) stay(ctx context.Context) (handedOver bool, err error) {
	started := x.now
	x.lastWholeSweep = started
	for x.waits() {
		if err := x.sleep(ctx); err != nil {
			return false, err
		}
		polledAt, requests := x.now, x.client.Requests()
		found, err := x.poll(ctx)
		if err := x.tolerate(err); err != nil {
			return false, err
		}
		if scope, due := x.sweepDue(found); due && !found.newCommit && !x.rateLimited() {
			x.sweep(ctx, github.Event{}, scope)
		}
		if x.client.Requests() > requests {
			x.nextPoll = polledAt.Add(paidIntervals * x.job.Interval)
		}
		switch age := x.now.Sub(started); {
		case found.newCommit || age >= handOverAfter && x.waits():
			err := x.dispatch(ctx)
			if err == nil || found.successor {
				x.logf("A new run takes over.")
				return true, nil
			}
			if age >= giveUpAfter || x.tolerate(err) != nil {
				return false, fmt.Errorf("no new run takes over the wait: %w", err)
			}
		case found.alone && x.pending.any() && !x.cannotDispatch:
			// That run starts even if this job's runner is lost.
			if err := x.tolerate(x.dispatch(ctx)); err != nil {
				x.logf("No run stands by for this one: %v", err)
				x.cannotDispatch = true
			}
		}
	}
	return false, nil
}

func (x *waiter) waits() bool {
	hasWork := x.pending.any() || !x.retryAt.IsZero()
	return hasWork && x.cfg.Watch.MaxWait() > 0 && !errors.Is(x.latest.err(), github.ErrBadToken)
}

func (x *waiter) rateLimited() bool { return x.now.Before(x.rateReset) }

func (x *waiter) sleep(ctx context.Context) error {
	pause := max(x.job.Interval, x.nextPoll.Sub(x.now), x.rateReset.Sub(x.now))
	x.now = x.now.Add(pause)
	return x.commands.Delay(ctx, pause)
}

func (x *waiter) readClock() {
	if now := x.client.Now(); now.After(x.now) {
		x.now = now
	}
}

// tolerate returns err, unless a later try may succeed.
func (x *waiter) tolerate(err error) error {
	if !commands.IsTemporary(err) {
		return err
	}
	x.logf("shardline: %v", err)
	if limit, limited := errors.AsType[*github.RateLimitError](err); limited {
		x.rateReset = limit.Reset
	}
	return nil
}

func (x *waiter) sweepDue(found findings) (scope, bool) {
	reached := func(at time.Time) bool { return !at.IsZero() && !x.now.Before(at) }
	switch {
	case found.search:
		return searchScope, true
	case reached(x.lastWholeSweep.Add(wholeSweepEvery)), reached(x.retryAt):
		return wholeScope, true
	}
	return recentScope, found.news || reached(x.pending.at)
}

func (x *waiter) sweep(ctx context.Context, event github.Event, scope scope) {
	s := x.sweepOnce(ctx, event, scope, x.known)
	x.latest = s
	x.readClock()
	if s.surveyed {
		x.known.ledger = s.next
	}
	if scope != recentScope {
		x.lastWholeSweep = x.now
	}
	if scope != recentScope || s.costly || len(s.restarted) > 0 { // else it would only save the next job some requests
		s.storeLedger(ctx)
	}
	left, err := s.pending, s.err()
	maps.Copy(x.known.runs, left.runs)
	if err != nil { // it may not have got as far as these
		for id := range x.pending.runs {
			left.runs[id] = x.known.runs[id]
		}
	}
	maps.DeleteFunc(left.runs, func(_ int64, run github.Run) bool {
		age := x.now.Sub(cmp.Or(run.StartedAt, run.CreatedAt))
		return run.Status == github.Completed || age > x.cfg.Watch.MaxWait()
	})
	x.pending = left
	x.planRetry()
	if x.waits() {
		if err := x.tolerate(err); err != nil {
			x.logf("shardline: %v", err)
		}
		x.logf("Waiting. Attempts that will end without an event: %d.", len(left.runs))
	}
}

// planRetry leaves a refusal, and an outage that lasts, to the sweep that the next event starts.
func (x *waiter) planRetry() {
	x.retryAt = time.Time{}
	if !commands.IsTemporary(x.latest.err()) {
		x.failures = 0
		return
	}
	if x.failures < maxRetries {
		x.retryAt = x.now.Add(min(time.Minute<<x.failures, longestRetryPause))
	}
	x.failures++
}

// dispatch starts a run of the watch workflow, which takes the place of any that is ready.
func (x *waiter) dispatch(ctx context.Context) error {
	repository, err := x.client.Repository(ctx)
	if err == nil {
		_, err = x.client.Dispatch(ctx, workflows.File(workflows.Watch), repository.DefaultBranch, nil)
	}
	return err
}
