package watch

import (
	"context"
)

// paused takes an issue that cannot be read for an open one, so that nothing starts on a guess and nothing is dropped.
func (s *sweep) paused(ctx context.Context) bool {
	if s.halted {
		return true
	}
	on, err := s.reader.Pause.On(ctx)
	if err != nil {
		s.note(err)
	}
	return on || err != nil
}
