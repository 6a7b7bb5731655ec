package history

import (
	"context"
	"path/filepath"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/runner/local"
	"github.com/shardline/shardline/shards"
)

// Accepts reports whether a run of that event and GITHUB_REF may write the history.
func (s Store) Accepts(event, ref string) bool {
	return Trusts(event) && ref == "refs/heads/"+s.DefaultBranch
}

// Fetch returns the history of the default branch's runs, or [ErrNone].
func Fetch(ctx context.Context, client *github.Client, cfg *config.Config) (*shards.History, error) {
	repository, err := client.Repository(ctx)
	if err != nil {
		return nil, err
	}
	h, err := Store{Client: client, DefaultBranch: repository.DefaultBranch, Config: cfg}.Gather(ctx)
	if h == nil && err == nil {
		err = ErrNone
	}
	return h, err
}

// LocalFile returns the file that holds the history of a checkout's local runs.
func LocalFile(root string) string { return filepath.Join(root, local.StateFolder, FileName) }
