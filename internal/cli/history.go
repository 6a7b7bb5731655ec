package cli

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/shardline/shardline/internal/ci/history"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/runner/local"
	"github.com/shardline/shardline/shards"
)

// localHistory is the file in which local runs of this checkout are remembered.
func (a *app) localHistory() string {
	return filepath.Join(a.root, local.StateFolder, history.FileName)
}

// historyOrNone reads a history for planning. Without one everything still works, so a fault is only told.
func (a *app) historyOrNone(file string) *shards.History {
	h, err := history.Read(file)
	if err != nil && (file != a.localHistory() || !errors.Is(err, fs.ErrNotExist)) {
		a.logf("no history, so the plan uses est_time: %v", err)
	}
	return h
}

func (a *app) rememberLocally(verdict *shards.Verdict) {
	_, err := local.StateDir(a.root)
	if err == nil {
		err = history.FoldLocal(a.localHistory(), verdict)
	}
	if err != nil {
		a.logf("this run was not added to the history: %v", err)
	}
}

// ciHistory fetches the history of the default branch's runs.
func (a *app) ciHistory(ctx context.Context, cfg *config.Config) (*shards.History, error) {
	client, err := a.github(ctx)
	if err != nil {
		return nil, err
	}
	repository, err := client.Repository(ctx)
	if err != nil {
		return nil, err
	}
	h, err := history.Store{Client: client, DefaultBranch: repository.DefaultBranch, Config: cfg}.Gather(ctx)
	if h == nil && err == nil {
		err = history.ErrNone
	}
	return h, err
}
