package watch

import (
	"maps"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

const (
	// resumeAfter is the pause after a sweep that stopped early, to leave some of the rate limit to others.
	resumeAfter = 5 * time.Minute
	// awaitsApproval is the status of a run that a person has to let into an environment.
	awaitsApproval = "waiting"
)

// pending is the work that a sweep leaves, and that no event will announce. The end of a pause is not among it, since
// closing the issue starts a sweep.
type pending struct {
	// runs are the unfinished attempts whose end starts no sweep.
	runs map[int64]github.Run
	// at is when another sweep is needed, or zero.
	at time.Time
}

func (p pending) any() bool { return len(p.runs) > 0 || !p.at.IsZero() }

// sweepAt keeps the earliest time that is not zero.
func (p *pending) sweepAt(at time.Time) {
	if p.at.IsZero() || !at.IsZero() && at.Before(p.at) {
		p.at = at
	}
}

// collectPending completes s.pending at the end of a sweep.
func (s *sweep) collectPending(threads []*thread) {
	runs, ofOpenPull, open := maps.Clone(s.runs), map[int64]bool{}, map[int]bool{}
	for _, t := range threads {
		open[t.pull.Number] = t.pull.Open
		for id, run := range t.runs {
			runs[id], ofOpenPull[id] = run, t.pull.Open
		}
	}
	maps.Copy(runs, s.restarted)
	maps.DeleteFunc(runs, func(id int64, run github.Run) bool { return !s.endsUnseen(run, ofOpenPull[id]) })
	s.pending.runs = runs

	for _, due := range s.next.Due {
		if due == heldBack {
			s.heldBack = true
		} else if due != nextSweep && due != afterPause {
			s.pending.sweepAt(time.Unix(due, 0))
		}
	}
	if s.heldBack {
		s.pending.sweepAt(s.brake.roomAt(s.client.Now()))
	}
	for _, comment := range s.comments {
		if open[comment.Issue] {
			s.pending.sweepAt(s.commands.Deadline(comment))
		}
	}
}

// endsUnseen reports whether an attempt is under way that needs a sweep at its end, and will start none.
func (s *sweep) endsUnseen(run github.Run, ofOpenPull bool) bool {
	byToken := run.TriggeringActor.Login == github.ActionsBot
	switch {
	case run.Status == github.Completed:
		return false
	case s.startsSweep(run):
		return byToken
	case s.commands.HasPendingRerun(s.comments, run):
		return true
	case !runstate.Shown(s.cfg, run):
		return false
	}
	return byToken && run.Attempt > 1 || ofOpenPull && run.Status != awaitsApproval
}

// startsSweep reports whether the watch workflow is triggered by the end of the run's workflow.
func (w Watcher) startsSweep(run github.Run) bool {
	return runstate.PipelineOf(run) != "" || !workflows.IsOwn(run.Path) && slices.Contains(w.cfg.Watch.After, run.Name)
}

// follows reports whether a sweep may have to do something at the run's end.
func (w Watcher) follows(run github.Run) bool {
	return runstate.Shown(w.cfg, run) && (w.startsSweep(run) || runstate.IsPullRun(run))
}
