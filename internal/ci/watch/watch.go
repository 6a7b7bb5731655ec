// Package watch does what no person should have to after a run: it re-dispatches what the fleet lost, starts runs whose
// gate has opened, cancels those of closed pull requests, and keeps the CI States comments.
//
// A sweep reads a few lists (survey.go), compares them with the last sweep's ledger to find the pull requests with
// news (agenda.go), and visits only those (visit.go). A visit decides from what GitHub says then, so it can be repeated.
// For work that no event will announce (pending.go), the job can stay and poll (wait.go).
package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
)

const (
	// maxVisits ends a sweep well within its job's time. The next one goes on.
	maxVisits = 300
	// maxOutages is how many visits in a row may find GitHub down before the sweep gives up.
	maxOutages = 5
	// After its first visit a sweep leaves one part in rateReserve of the rate limit to the gates and commands, which share it.
	rateReserve = 4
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

// sweep is one pass over the repository.
type sweep struct {
	Watcher
	*survey
	next   ledger
	brake  brake
	reader *runstate.Reader
	// draft is the latest comment to be written. It waits, in case it is the last and can take the ledger along.
	draft *github.Comment
	// surveyed is set if every list could be read, and ledgerStored once next is in a comment.
	surveyed, ledgerStored bool

	// restarted holds the attempts that this sweep has started, and heldBack is set if the brake has held one back.
	restarted map[int64]github.Run
	heldBack  bool
	pending   pending

	errs            []error
	visits, outages int
	halted          bool
}

// Sweep reconciles the event's own run or pull request, and then the whole repository. It goes on after an error, and
// leaves what it could not do to the next sweep. Only one sweep may run at a time.
func (w Watcher) Sweep(ctx context.Context, event github.Event) error {
	s := w.sweepOnce(ctx, event, w.scopeOf(event), memory{})
	s.storeLedger(ctx)
	return s.err()
}

// memory is what a waiting job knows beyond what GitHub's lists show.
type memory struct {
	// runs holds those that are followed, as they were last read. It stands in for their events.
	runs map[int64]github.Run
	// ledger is that of the job's latest sweep, which may not be stored yet.
	ledger ledger
}

// sweepOnce stores its ledger only if it has a comment to write. See [sweep.storeLedger].
func (w Watcher) sweepOnce(ctx context.Context, event github.Event, scope scope, known memory) *sweep {
	found, err := w.survey(ctx, scope, known.ledger)
	s := &sweep{Watcher: w, survey: found, next: newLedger(), errs: []error{err}}
	s.reader = runstate.NewReader(w.client, w.cfg)
	s.brake = brake{w.cfg.Watch.MaxAtOnce(), s.next.Restarts}
	s.restarted = map[int64]github.Run{}
	if event.Run != nil {
		s.add(*event.Run)
	}
	for _, run := range known.runs {
		s.add(run)
	}
	s.carryOver()
	s.tendStrays(ctx, event)
	s.tendBranches(ctx, event)
	threads := s.agenda(event)
	for _, t := range threads {
		s.attend(ctx, t)
	}
	s.next.Seen = s.next.Seen[max(0, len(s.next.Seen)-maxSeen):]
	s.surveyed = err == nil
	if s.surveyed {
		s.ledgerStored = s.publish(ctx, s.next.hidden())
	} else {
		s.publish(ctx, "") // a ledger of half a survey would vouch for what nobody saw
	}
	w.logf("Visited %d of %d open pull requests, in %d requests.", s.visits, len(s.pulls), w.client.Requests())
	s.collectPending(threads)
	return s
}

func (s *sweep) err() error { return errors.Join(s.errs...) }

// carryOver starts the next ledger with what stays true of the last.
func (s *sweep) carryOver() {
	s.next.Serial, s.next.Searched = s.last.Serial+1, s.client.Now()
	if !s.searched {
		s.next.Searched, s.next.Seen = s.last.Searched, slices.Clone(s.last.Seen)
	}
	if s.onlyRecent {
		s.next.Gates = slices.Clone(s.last.Gates)
	}
	maps.Copy(s.next.Restarts, s.last.Restarts)
	s.brake.expire(s.client.Now())
	for _, run := range s.runs {
		if run.Conclusion == github.Success {
			s.brake.observe(runstate.Facts{Run: run})
		}
	}
}

// attend visits a pull request if it has news and the sweep can afford to, and enters it in the next ledger.
func (s *sweep) attend(ctx context.Context, t *thread) {
	due, waits := s.last.Due[t.pull.Number]
	if due == afterPause && (t.pull.HasLabel(gate.BypassLabel) || !s.paused(ctx)) {
		due = nextSweep
	}
	switch {
	case !t.news && (!waits || due > s.client.Now().Unix() || due == heldBack && !s.brake.hasRoom()):
		if waits {
			s.next.Due[t.pull.Number] = due
		}
	case !s.affords(ctx):
		s.next.Due[t.pull.Number] = nextSweep
	default:
		s.visits++
		err := s.visit(ctx, t)
		if err != nil {
			err, s.next.Due[t.pull.Number] = fmt.Errorf("#%d: %w", t.pull.Number, err), nextSweep
		}
		s.note(err)
	}
	t.enter(s.cfg, &s.next)
}

// note takes in how a piece of work has ended.
func (s *sweep) note(err error) {
	s.errs = append(s.errs, err)
	if s.outages++; !errors.Is(err, github.ErrUnavailable) {
		s.outages = 0
	}
	_, limited := errors.AsType[*github.RateLimitError](err)
	s.halted = s.halted || limited || s.outages == maxOutages || errors.Is(err, github.ErrBadToken)
}

func (s *sweep) affords(ctx context.Context) bool {
	if !s.halted && s.visits > 0 {
		rate := s.client.Rate()
		if s.halted = s.visits >= maxVisits || rate.Remaining < rate.Limit/rateReserve; s.halted {
			s.logf("That is enough for one sweep; the next one goes on.")
			s.pending.sweepAt(s.client.Now().Add(resumeAfter))
		}
	}
	return !s.halted && ctx.Err() == nil
}

// once does work for a run that belongs to no open pull request, unless the last ledger says that it is done.
func (s *sweep) once(ctx context.Context, run github.Run, work func(context.Context, github.Run) (done bool, err error)) {
	done := s.last.Seen.hold(attemptKey(run))
	if !done && !s.halted {
		var err error
		if done, err = work(ctx, run); err != nil {
			done, err = false, fmt.Errorf("run %d: %w", run.ID, err)
		}
		s.note(err)
	}
	if done {
		s.next.Seen.add(attemptKey(run))
	}
}
