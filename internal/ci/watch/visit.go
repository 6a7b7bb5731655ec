package watch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/ci/status"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// askGateEvery is how often a gate is asked during a cool-down, which a change of the permissions can end early.
const askGateEvery = 20 * time.Minute

var automatic = runstate.Request{Automatic: true}

// visit reconciles one pull request.
func (s *sweep) visit(ctx context.Context, t *thread) error {
	comments, err := s.client.Comments(ctx, t.pull.Number)
	if err == nil && t.pull.HeadSHA == "" {
		var pull github.PullRequest
		if pull, err = s.client.PullRequest(ctx, t.pull.Number); err == nil {
			t.pull = pull
		}
	}
	if errors.Is(err, github.ErrNotFound) && t.pull.HeadSHA == "" {
		return nil // a dispatch can name any number
	} else if err != nil {
		return err
	}
	commandsErr := s.commands.ProcessPending(ctx, commands.Snapshot{
		Comments:  comments,
		Open:      func(int) bool { return t.pull.Open },
		Running:   t.running,
		Restarted: func(run github.Run) { s.noteRestart(runstate.Facts{Run: run}.Restarted().Run) },
		Checked: func(c github.Comment) bool {
			due, waits := s.last.Due[t.pull.Number]
			return (!waits || due != nextSweep) && s.last.Seen.hold(keyOf(c.ID, s.commands.Progress(c)))
		},
		Result: func(ctx context.Context, run github.Run, _ workflows.TestsRequest) (string, error) {
			return s.testsResult(ctx, t, run)
		},
	})
	err = errors.Join(commandsErr, s.reconcile(ctx, t, comments))
	if err == nil && t.pull.Open && slices.ContainsFunc(comments, s.commands.Overdue) {
		s.pending.sweepAt(s.client.Now()) // to see what the command has started
	}
	return err
}

func (s *sweep) reconcile(ctx context.Context, t *thread, comments []github.Comment) error {
	runs, err := runstate.HeadRuns(ctx, s.client, t.pull)
	if err != nil {
		return err
	}
	all, err := s.reader.ReadAll(ctx, t.pull, runs)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if run.Status == github.Completed && t.running(run.ID, run.Attempt) && s.commands.HasPendingRerun(comments, run) {
			s.comeBack(t, nextSweep) // it has ended during this sweep, perhaps with no event
			s.pending.sweepAt(s.client.Now())
		}
	}
	maps.DeleteFunc(t.runs, func(_ int64, run github.Run) bool { return runstate.Belongs(run, t.pull) })
	for _, run := range runs {
		t.runs[run.ID] = run
	}
	var errs []error
	for i := range all {
		if s.failedSince(t.pull.BaseBranch, all[i].Run) {
			s.reader.MarkBaseFailures(ctx, all[i])
		}
		all[i].RerunQueued = s.commands.HasRequestedRerun(comments, all[i].Run)
		if all[i].Run.Status == github.Completed && s.commands.HasPendingRerun(comments, all[i].Run) && s.paused(ctx) {
			s.comeBack(t, afterPause)
		}
		errs = append(errs, s.tend(ctx, t, &all[i]))
	}
	s.redraft(ctx, t.pull, status.Describe(t.pull, all), comments)
	return errors.Join(errs...)
}

// tend does what is due for a run of a pull request, and brings its facts up to date.
func (s *sweep) tend(ctx context.Context, t *thread, facts *runstate.Facts) error {
	s.brake.observe(*facts)
	decision, err := s.reader.Decide(ctx, automatic, facts)
	if decision.Acts() {
		decision = s.throttle(facts)
	}
	switch {
	case decision.Action == runstate.Paused:
		s.comeBack(t, afterPause)
	case decision.Reason == runstate.Throttled:
		s.comeBack(t, heldBack)
	case facts.Gate.Cause == gate.CoolDown:
		s.comeBack(t, min(s.client.Now().Add(askGateEvery).Unix(), facts.Gate.Until.Unix()+1))
	}
	if !decision.Acts() {
		return err
	}
	// The list of pull requests is as old as the sweep, and a superseded run that is restarted cancels the new one.
	pull, err := s.client.PullRequest(ctx, t.pull.Number)
	if err != nil {
		return err
	}
	facts.Pull = &pull
	facts.Superseded = pull.HeadSHA != t.pull.HeadSHA
	decision = runstate.Decide(automatic, *facts)
	if decision.Acts() {
		err = s.restart(ctx, facts, decision)
		t.runs[facts.Run.ID] = facts.Run
	}
	return err
}

// comeBack keeps the sooner of two wishes.
func (s *sweep) comeBack(t *thread, due int64) {
	if sooner, found := s.next.Due[t.pull.Number]; !found || due < sooner {
		s.next.Due[t.pull.Number] = due
	}
}

// throttle adds the limit on re-dispatches to the facts, and decides again.
func (s *sweep) throttle(facts *runstate.Facts) runstate.Decision {
	facts.Throttled = !s.brake.admits(facts.Run)
	decision := runstate.Decide(automatic, *facts)
	if decision.Reason == runstate.Throttled {
		s.logf("Run %d waits: too many re-dispatches are under way, or were lost again.", facts.Run.ID)
		s.heldBack = true
	}
	return decision
}

// restart carries out the decision, and brings the facts up to date.
func (s *sweep) restart(ctx context.Context, facts *runstate.Facts, decision runstate.Decision) error {
	why := "its gate has opened"
	if decision.Reason == runstate.InfraFailure {
		why = "it was lost to the runners"
		s.brake.take(facts.Run, s.client.Now()) // first, since a request may take effect and lose its answer
	}
	outcome, err := decision.Do(ctx, s.client)
	switch {
	case err != nil:
		return err
	case outcome.Action == runstate.Blocked:
		s.logf("Run %d cannot be restarted. %s", facts.Run.ID, outcome.Message)
		facts.Refused = outcome.Reason
		delete(s.brake.restarts, facts.Run.ID)
	default:
		s.logf("Run %d is restarted: %s.", facts.Run.ID, why)
		*facts = facts.Restarted()
		s.noteRestart(facts.Run)
	}
	return nil
}

// noteRestart remembers a new attempt, which GitHub's lists may not show at once.
func (s *sweep) noteRestart(run github.Run) {
	run.TriggeringActor, run.StartedAt = github.User{Login: s.commands.Account()}, s.client.Now()
	s.restarted[run.ID] = run
}

// testsResult returns how a run of /rerun-test went, or "" if the fleet lost it and it gets another attempt.
func (s *sweep) testsResult(ctx context.Context, t *thread, run github.Run) (string, error) {
	facts, err := s.reader.Read(ctx, &t.pull, run)
	if err != nil {
		return "", err
	}
	t.runs[run.ID] = run
	if request, _ := runstate.TestsRequestOf(run); request.Commit == t.pull.HeadSHA {
		err = s.tend(ctx, t, &facts)
	}
	if err != nil || runstate.Decide(automatic, facts).Waits() {
		return "", err
	}
	return status.DescribeRun(facts).Result(), nil
}
