package watch

import (
	"maps"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
)

// brakeWindow is the longest that one re-dispatch counts against others.
const brakeWindow = time.Hour

// restart is a re-dispatch.
type restart struct {
	Attempt int       `json:"attempt"`
	At      time.Time `json:"at"`
}

// brake keeps an outage of the fleet from becoming a storm of reruns. A re-dispatch takes one of a few places, and
// gives it back when its attempt ends without being lost again, or with a new pass. So healthy runners get work as
// fast as they finish it, and dead ones get a few runs an hour.
type brake struct {
	places   int
	restarts map[int64]restart
}

func (b brake) expire(now time.Time) {
	maps.DeleteFunc(b.restarts, func(_ int64, r restart) bool { return now.Sub(r.At) >= brakeWindow })
}

func (b brake) hasRoom() bool { return len(b.restarts) < b.places }

// roomAt returns when a place is free at the latest.
func (b brake) roomAt(now time.Time) time.Time {
	if b.hasRoom() {
		return now
	}
	oldest := slices.MinFunc(slices.Collect(maps.Values(b.restarts)), func(a, b restart) int { return a.At.Compare(b.At) })
	return oldest.At.Add(brakeWindow)
}

// admits lets a run that holds a place keep it, in case its re-dispatch was never made.
func (b brake) admits(run github.Run) bool {
	return b.hasRoom() || b.restarts[run.ID].Attempt == run.Attempt+1
}

func (b brake) take(run github.Run, now time.Time) {
	b.restarts[run.ID] = restart{run.Attempt + 1, now}
}

func (b brake) observe(facts runstate.Facts) {
	run, fleetWorks := facts.Run, !facts.Latest.IsInfraFailure() || facts.AddedPass()
	if run.Status == github.Completed && run.Attempt >= b.restarts[run.ID].Attempt && fleetWorks {
		delete(b.restarts, run.ID)
	}
}
