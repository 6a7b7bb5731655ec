package watch

import (
	"context"
	"time"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
)

// askGateEvery is how often a gate is asked during a cool-down, which a change of the permissions can end early.
const askGateEvery = 20 * time.Minute

var automatic = runstate.Request{Automatic: true}

// reconcileRun does what is due for a run of a pull request, and brings its facts up to date.
func (s *sweep) reconcileRun(ctx context.Context, p *pullState, facts *runstate.Facts) error {
	s.limiter.observe(*facts)
	decision, err := s.reader.Decide(ctx, automatic, facts)
	if decision.Acts() {
		decision = s.throttle(facts)
	}
	switch {
	case decision.Action == runstate.Paused:
		s.next.revisit(p.pull.Number, pauseEnds)
	case decision.Reason == runstate.Throttled:
		s.next.revisit(p.pull.Number, limiterHasRoom)
	case facts.Gate.Cause == gate.CoolDown:
		s.next.revisitAt(p.pull.Number, min(s.client.Now().Add(askGateEvery).Unix(), facts.Gate.Until.Unix()+1))
	}
	if !decision.Acts() {
		return err
	}
	// The list of pull requests is as old as the sweep, and a superseded run that is restarted cancels the new one.
	pull, err := s.client.PullRequest(ctx, p.pull.Number)
	if err != nil {
		return err
	}
	facts.Pull = &pull
	facts.Superseded = pull.HeadSHA != p.pull.HeadSHA
	decision = runstate.Decide(automatic, *facts)
	if decision.Acts() {
		err = s.restart(ctx, facts, decision)
		p.runs[facts.Run.ID] = facts.Run
	}
	return err
}

// throttle adds the limit on re-dispatches to the facts, and decides again.
func (s *sweep) throttle(facts *runstate.Facts) runstate.Decision {
	facts.Throttled = !s.limiter.admits(facts.Run)
	decision := runstate.Decide(automatic, *facts)
	if decision.Reason == runstate.Throttled {
		s.logf("Run %d waits: too many re-dispatches are under way, or were lost again.", facts.Run.ID)
		s.throttled = true
	}
	return decision
}

// restart carries out the decision, and brings the facts up to date.
func (s *sweep) restart(ctx context.Context, facts *runstate.Facts, decision runstate.Decision) error {
	why := "its gate has opened"
	if decision.Reason == runstate.InfraFailure {
		why = "it was lost to the runners"
		s.limiter.count(facts.Run, s.client.Now()) // first, since a request may take effect and lose its answer
	}
	outcome, err := decision.Do(ctx, s.client)
	switch {
	case err != nil:
		return err
	case outcome.Action == runstate.Blocked:
		s.logf("Run %d cannot be restarted. %s", facts.Run.ID, outcome.Message)
		facts.Refused = outcome.Reason
		delete(s.limiter.restarts, facts.Run.ID)
	default:
		s.logf("Run %d is restarted: %s.", facts.Run.ID, why)
		*facts = facts.Restarted()
		s.recordRestart(facts.Run)
	}
	return nil
}

// recordRestart remembers a new attempt, which GitHub's lists may not show at once.
func (s *sweep) recordRestart(run github.Run) {
	run.TriggeringActor = github.User{Login: s.commands.Account()}
	run.StartedAt = s.client.Now()
	s.restarted[run.ID] = run
}
