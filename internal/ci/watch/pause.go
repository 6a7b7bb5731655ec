package watch

import (
	"context"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/ci/states"
	"github.com/shardline/shardline/internal/github"
)

// paused takes an issue that cannot be read for an open one, so that nothing starts on a guess and nothing is dropped.
func (s *sweep) paused(ctx context.Context) bool {
	if s.halted {
		return true
	}
	on, err := s.pause.On(ctx)
	if err != nil {
		s.note(err)
	}
	return on || err != nil
}

// holdForPause keeps back a re-dispatch, which would not ask the gate again, and says so in the facts.
func holdForPause(ctx context.Context, pause *gate.Pause, pull github.PullRequest, facts *states.Facts, due states.Action) error {
	if due != states.Redispatch {
		return nil
	}
	decision, err := pause.Check(ctx, pull)
	if !decision.Open() {
		facts.Held, facts.Paused = decision.Message(), decision.Cause == gate.Paused
	}
	return err
}
