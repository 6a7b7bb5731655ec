package action

import (
	"context"

	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/workspace"
)

// stopStep makes sure that the step "run" has ended, and sets the output "result".
func stopStep(ctx context.Context, w *workspace.Workspace) error {
	state, err := loadShardState(w)
	if err != nil {
		return err
	}
	if err := state.stop(ctx); err != nil {
		return err
	}
	return machine.Fault(w.Job.Output("result", string(state.Result)))
}
