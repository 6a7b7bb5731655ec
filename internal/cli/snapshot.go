package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/internal/oncall/fetch"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/workspace"
)

func addSinceFlag(cmd *cobra.Command, since *oncall.Since) {
	cmd.Flags().Var(since, "since", "the start of the period: a length such as 6h or 7d, or a date or time in UTC")
}

func incompleteError(s *oncall.Snapshot) error {
	if s.Incomplete == "" {
		return nil
	}
	return machine.Fault(errors.New("the answer is incomplete: " + s.Incomplete))
}

func fetchSnapshot(
	ctx context.Context, w *workspace.Workspace, since oncall.Since, need fetch.Need,
) (*oncall.Snapshot, error) {
	client, err := w.GitHub(ctx)
	if err != nil {
		return nil, err
	}
	cache := fetch.CacheIn(userCache(w), client.APIURL(), client.FullName())
	fetcher := fetch.Fetcher{Client: client, Cache: cache, ConfigPath: w.ConfigInRepository()}
	if w.CanAnimate(w.Stderr) {
		meter := terminal.NewMeter(w.Stderr)
		defer meter.Close()
		fetcher.Progress = meter.Advance
	}
	return fetcher.Snapshot(ctx, since, need)
}

// userCache is [os.UserCacheDir] for the workspace's environment, or "" if that names none.
func userCache(w *workspace.Workspace) string {
	usual := ".cache"
	if runtime.GOOS == "darwin" {
		usual = "Library/Caches"
	}
	choices := []string{w.Getenv("XDG_CACHE_HOME"), filepath.Join(w.Getenv("HOME"), usual)}
	return cmp.Or(slices.DeleteFunc(choices, func(dir string) bool { return !filepath.IsAbs(dir) })...)
}
