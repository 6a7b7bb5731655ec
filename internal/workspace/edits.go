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
	state, host.Edits = w.readEdits(ctx)
	return func() {
		if err := state.NoteWrites(context.WithoutCancel(ctx)); err != nil {
			w.Logf("files that the tests wrote may count as uncommitted edits: %v", err)
		}
	}
}

func (w *Workspace) readEdits(ctx context.Context) (state edits.State, digest string) {
	state, err := edits.Read(ctx, w.Root)
	if err != nil {
		w.Logf("cannot tell whether the checkout has uncommitted edits: %v", err)
		return edits.State{}, edits.Unknown
	}
	return state, state.Digest()
}

// editsToJudge returns the checkout's edits if any test ran with them. Otherwise the verdict is of the commit.
func (w *Workspace) editsToJudge(ctx context.Context, journal *shards.Journal) string {
	_, digest := w.readEdits(ctx)
	if digest != "" && !journal.HasTriesWith(digest) {
		w.Logf("no test ran with the checkout's uncommitted edits, so this verdict is of the commit without them")
		return ""
	}
	return digest
}
