package watch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/ci/rerun"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/ci/states"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// askGateEvery is how often a gate is asked during a cool-down, which a change of the permissions can end early.
const askGateEvery = 20 * time.Minute

const awaitsTurn = "Nothing: this is not the code's fault. Many runs have been lost to the runners, and this one waits for its turn to be re-dispatched."

// visit reconciles one pull request.
func (s *sweep) visit(ctx context.Context, t *thread) error {
	comments, err := s.Client.Comments(ctx, t.pull.Number)
	if err == nil && t.pull.HeadSHA == "" {
		var pull github.PullRequest
		if pull, err = s.Client.PullRequest(ctx, t.pull.Number); err == nil {
			t.pull = pull
		}
	}
	if errors.Is(err, github.ErrNotFound) && t.pull.HeadSHA == "" {
		return nil // a dispatch can name any number
	} else if err != nil {
		return err
	}
	commandsErr := s.ProcessPending(ctx, commands.Snapshot{
		Comments:  comments,
		Open:      func(int) bool { return t.pull.Open },
		Running:   t.running,
		Restarted: func(run github.Run) { s.noteRestart(states.Facts{Run: run}.Restarted().Run) },
		Checked: func(c github.Comment) bool {
			due, waits := s.last.Due[t.pull.Number]
			return (!waits || due != nextSweep) && s.last.Seen.hold(keyOf(c.ID, s.Progress(c)))
		},
		Result: func(ctx context.Context, run github.Run, _ workflows.TestsRequest) (string, error) {
			return s.testsResult(ctx, t, run)
		},
	})
	err = errors.Join(commandsErr, s.reconcile(ctx, t, comments))
	if err == nil && t.pull.Open && slices.ContainsFunc(comments, s.Overdue) {
		s.pending.sweepAt(s.Client.Now()) // to see what the command has started
	}
	return err
}

func (s *sweep) reconcile(ctx context.Context, t *thread, comments []github.Comment) error {
	runs, err := rerun.HeadRuns(ctx, s.Client, t.pull)
	if err != nil {
		return err
	}
	all, err := states.GatherAll(ctx, s.Client, s.Config, t.pull, runs)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if run.Status == github.Completed && t.running(run.ID, run.Attempt) && s.HasPendingRerun(comments, run) {
			s.comeBack(t, nextSweep) // it has ended during this sweep, perhaps with no event
			s.pending.sweepAt(s.Client.Now())
		}
	}
	maps.DeleteFunc(t.runs, func(_ int64, run github.Run) bool { return rerun.Belongs(run, t.pull) })
	for _, run := range runs {
		t.runs[run.ID] = run
	}
	var errs []error
	for i := range all {
		if s.failedSince(t.pull.BaseBranch, all[i].Run) {
			s.hindsight.Revise(ctx, t.pull, all[i])
		}
		all[i].Remembered = s.HasRequestedRerun(comments, all[i].Run)
		if all[i].Run.Status == github.Completed && s.HasPendingRerun(comments, all[i].Run) && s.paused(ctx) {
			s.comeBack(t, afterPause)
		}
		errs = append(errs, s.tend(ctx, t, &all[i]))
	}
	s.redraft(ctx, t.pull, states.Describe(s.Config, t.pull, all), comments)
	return errors.Join(errs...)
}

// tend does what is due for a run of a pull request, and brings its facts up to date.
func (s *sweep) tend(ctx context.Context, t *thread, facts *states.Facts) error {
	s.brake.observe(*facts)
	if cause := facts.Gate.Cause; t.pull.Open && cause == gate.Paused {
		s.comeBack(t, afterPause)
	} else if t.pull.Open && cause == gate.CoolDown {
		s.comeBack(t, min(s.Client.Now().Add(askGateEvery).Unix(), facts.Gate.Until.Unix()+1))
	}
	due := facts.Due(s.Config.Watch)
	if due == states.Nothing || !t.pull.Open {
		return nil
	}
	if err := holdForPause(ctx, s.pause, t.pull, facts, due); err != nil || facts.Held != "" {
		if facts.Paused {
			s.comeBack(t, afterPause)
		}
		return err
	}
	if s.holds(facts, due) {
		s.comeBack(t, heldBack)
		return nil
	}
	// The list of pull requests is as old as the sweep, and a superseded run that is restarted cancels the new one.
	pull, err := s.Client.PullRequest(ctx, t.pull.Number)
	if err != nil {
		return err
	}
	if facts.Held = rerun.Refusal(pull); pull.HeadSHA != t.pull.HeadSHA {
		facts.Held = "Nothing: a new commit has been pushed."
	}
	if facts.Held == "" {
		err = s.restart(ctx, facts, due)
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

// holds reports whether the brake holds the run back, and says so in its facts.
func (s *sweep) holds(facts *states.Facts, due states.Action) bool {
	if due != states.Redispatch || s.brake.admits(facts.Run) {
		return false
	}
	s.Logf("Run %d waits: too many re-dispatches are under way, or were lost again.", facts.Run.ID)
	facts.Held, s.heldBack = awaitsTurn, true
	return true
}

func (s *sweep) restart(ctx context.Context, facts *states.Facts, due states.Action) error {
	step, why := rerun.Step{Run: facts.Run, Action: rerun.RerunFailed}, "its gate has opened"
	if due == states.Redispatch {
		why = "it was lost to the runners"
		s.brake.take(facts.Run, s.Client.Now()) // first, since a request may take effect and lose its answer
	} else if _, quietly := gate.Stopped(facts.Latest.Jobs); quietly {
		step.Action = rerun.RerunAll
	}
	steps, err := rerun.Do(ctx, s.Client, []rerun.Step{step})
	switch {
	case err != nil:
		return err
	case steps[0].Action == rerun.Blocked:
		s.Logf("Run %d cannot be restarted. %s", facts.Run.ID, steps[0].Reason)
		facts.Held = steps[0].Reason
		delete(s.brake.restarts, facts.Run.ID)
	default:
		s.Logf("Run %d is restarted: %s.", facts.Run.ID, why)
		*facts = facts.Restarted()
		s.noteRestart(facts.Run)
	}
	return nil
}

// noteRestart remembers a new attempt, which GitHub's lists may not show at once.
func (s *sweep) noteRestart(run github.Run) {
	run.TriggeringActor, run.StartedAt = github.User{Login: s.Account()}, s.Client.Now()
	s.restarted[run.ID] = run
}

// testsResult returns how a run of /rerun-test went, or "" if the fleet lost it and it gets another attempt.
func (s *sweep) testsResult(ctx context.Context, t *thread, run github.Run) (string, error) {
	facts, err := states.Gather(ctx, s.Client, s.Config, &t.pull, run)
	if err != nil {
		return "", err
	}
	t.runs[run.ID] = run
	if request, _ := runstate.TestsRequestOf(run); request.Commit == t.pull.HeadSHA {
		err = s.tend(ctx, t, &facts)
	}
	if err != nil || facts.Run.Status != github.Completed || facts.Held == awaitsTurn || facts.Paused {
		return "", err
	}
	return facts.Describe(s.Config.Watch).Result(), nil
}
