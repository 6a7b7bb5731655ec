package history

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/runner/local"
	"github.com/shardline/shardline/shards"
)

// ForJob returns the store for a job that an event has started. ref is the job's GITHUB_REF.
func ForJob(client *github.Client, cfg *config.Config, event github.Event, ref string) Store {
	branch := event.Repository.DefaultBranch
	if event.Name == "schedule" && branch == "" { // schedules run only on the default branch
		branch = strings.TrimPrefix(ref, "refs/heads/")
	}
	return Store{Client: client, DefaultBranch: branch, Config: cfg}
}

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

// AddLocal adds a local run to the checkout's history.
func AddLocal(root string, verdict *shards.Verdict) error {
	if _, err := local.StateDir(root); err != nil {
		return err
	}
	return FoldLocal(LocalFile(root), verdict)
}
