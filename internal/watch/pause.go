package watch

import (
	"context"
	"math"

	"github.com/shardline/shardline/internal/gate"
	"github.com/shardline/shardline/internal/states"
)

// afterPause is due for a pull request that waits for the pause to end. However many do, a sweep asks once.
const afterPause = math.MaxUint32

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

// heldByPause keeps back a re-dispatch, which would not ask the gate again.
func (s *sweep) heldByPause(ctx context.Context, t *thread, facts *states.Facts, due states.Action) (bool, error) {
	if due != states.Redispatch {
		return false, nil
	}
	decision, err := s.pause.Check(ctx, t.pull)
	if decision.Open() {
		return false, err
	}
	if facts.Held = decision.Reason + " " + decision.Remedy; decision.Cause == gate.Paused {
		s.comeBack(t, afterPause)
	}
	return true, nil
}
