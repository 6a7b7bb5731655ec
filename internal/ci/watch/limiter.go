package watch

import (
	"maps"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
)

// limiterWindow is the longest that one re-dispatch counts against others.
const limiterWindow = time.Hour

// restart is a re-dispatch.
type restart struct {
	Attempt int       `json:"attempt"`
	At      time.Time `json:"at"`
}

// limiter keeps an outage of the runners from causing many reruns at once. A re-dispatch counts until its attempt ends
// without being lost again, or with a new pass. So healthy runners get work as fast as they finish it, and dead ones
// get a few runs an hour.
type limiter struct {
	maxConcurrent int
	restarts      map[int64]restart
}

func (l limiter) expire(now time.Time) {
	maps.DeleteFunc(l.restarts, func(_ int64, r restart) bool { return now.Sub(r.At) >= limiterWindow })
}

func (l limiter) hasRoom() bool { return len(l.restarts) < l.maxConcurrent }

// roomAt returns when there is room at the latest.
func (l limiter) roomAt(now time.Time) time.Time {
	if l.hasRoom() {
		return now
	}
	byTime := func(x, y restart) int { return x.At.Compare(y.At) }
	oldest := slices.MinFunc(slices.Collect(maps.Values(l.restarts)), byTime)
	return oldest.At.Add(limiterWindow)
}

// admits lets a run pass that is counted already, in case its re-dispatch was never made.
func (l limiter) admits(run github.Run) bool {
	return l.hasRoom() || l.restarts[run.ID].Attempt == run.Attempt+1
}

func (l limiter) count(run github.Run, now time.Time) {
	l.restarts[run.ID] = restart{run.Attempt + 1, now}
}

// observe stops counting a re-dispatch that has shown the runners to work.
func (l limiter) observe(facts runstate.Facts) {
	run := facts.Run
	runnersWork := !facts.Latest.IsInfraFailure() || facts.AddedPass()
	if run.Status == github.Completed && run.Attempt >= l.restarts[run.ID].Attempt && runnersWork {
		delete(l.restarts, run.ID)
	}
}
