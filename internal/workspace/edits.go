package workspace

import (
	"context"

	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/internal/runner/edits"
	"github.com/shardline/shardline/shards"
)

// TrackEdits tells the host of the checkout's uncommitted edits. Call done after its tests, so that the files which
// they wrote do not count as edits later.
// A job of GitHub Actions has none: its workflow checked out the commit, and what its steps change is installation.
func (w *Workspace) TrackEdits(ctx context.Context, host *runner.Host) (done func()) {
	if w.Job != nil {
		return func() {}
	}
	var state edits.State
	state, host.Edits = w.readEdits(ctx, host.Plan)
	return func() {
		if err := state.NoteWrites(context.WithoutCancel(ctx)); err != nil {
			w.Logf("files that the tests wrote may count as uncommitted edits: %v", err)
		}
	}
}

func (w *Workspace) readEdits(ctx context.Context, plan *shards.Plan) (state edits.State, found shards.Edits) {
	state, err := edits.Read(ctx, w.Root)
	if err == nil {
		found, err = state.For(ctx, plan)
	}
	if err != nil {
		w.Logf("cannot tell whether the checkout has uncommitted edits: %v", err)
		return edits.State{}, shards.Edits{Shared: edits.Unknown}
	}
	return state, found
}

// editsToJudge returns the checkout's edits if any test ran with them. Otherwise the verdict is of the commit.
func (w *Workspace) editsToJudge(ctx context.Context, plan *shards.Plan, journal *shards.Journal) shards.Edits {
	_, found := w.readEdits(ctx, plan)
	if !found.IsZero() && !journal.HasTriesWith(found) {
		w.Logf("no test ran with the checkout's uncommitted edits, so this verdict is of the commit without them")
		return shards.Edits{}
	}
	return found
}
