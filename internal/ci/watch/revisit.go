package watch

import (
	"context"
	"maps"
	"slices"

	"github.com/shardline/shardline/internal/github"
)

// trigger is a reason to reconcile a pull request again, although nothing of it has changed.
// A pull request can wait for several, and for a time as well. Any one of them is enough.
type trigger string

const (
	nextSweep      trigger = "next"
	limiterHasRoom trigger = "room"
	pauseEnds      trigger = "pause" // however many wait for that, a sweep reads the pause issue once
)

func (c checkpoint) waitsFor(number int, when trigger) bool {
	return slices.Contains(c.Revisit[when], number)
}

func (c checkpoint) revisit(number int, when trigger) {
	if at, found := slices.BinarySearch(c.Revisit[when], number); !found {
		c.Revisit[when] = slices.Insert(c.Revisit[when], at, number)
	}
}

// revisitAt keeps the earliest time for each pull request.
func (c checkpoint) revisitAt(number int, unix int64) {
	earlier, found := c.RevisitAt[number]
	if !found || unix < earlier {
		c.RevisitAt[number] = unix
	}
}

func (c checkpoint) keepRevisits(number int, last checkpoint) {
	for when := range last.Revisit {
		if last.waitsFor(number, when) {
			c.revisit(number, when)
		}
	}
	if unix, found := last.RevisitAt[number]; found {
		c.revisitAt(number, unix)
	}
}

// awaited returns the pull requests that the next sweep has to look for.
func (c checkpoint) awaited() []int {
	numbers := slices.Concat(slices.Collect(maps.Values(c.Revisit))...)
	numbers = slices.AppendSeq(numbers, maps.Keys(c.RevisitAt))
	return slices.AppendSeq(numbers, maps.Keys(c.Busy))
}

// isDue reports whether anything has come that the pull request waits for.
func (s *sweep) isDue(ctx context.Context, pull github.PullRequest) bool {
	unix, timed := s.last.RevisitAt[pull.Number]
	return timed && unix <= s.client.Now().Unix() ||
		s.last.waitsFor(pull.Number, nextSweep) ||
		s.last.waitsFor(pull.Number, limiterHasRoom) && s.limiter.hasRoom() ||
		s.last.waitsFor(pull.Number, pauseEnds) && !s.paused(ctx, pull)
}

// paused takes an issue that cannot be read for an open one, so that nothing starts on a guess and nothing is dropped.
func (s *sweep) paused(ctx context.Context, pull github.PullRequest) bool {
	if s.stopped {
		return true
	}
	held, err := s.reader.Pause.Holds(ctx, pull)
	if err != nil {
		s.recordError(err)
	}
	return held || err != nil
}
