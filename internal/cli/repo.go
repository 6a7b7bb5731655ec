package cli

import (
	"context"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/workspace"
)

func openRepo(ctx context.Context, w *workspace.Workspace, source commands.ConfigSource) (commands.Repo, error) {
	client, err := w.GitHub(ctx)
	if err != nil {
		return commands.Repo{}, err
	}
	repo := commands.Repo{Root: w.Root, Client: client, Logf: w.Logf}
	err = repo.LoadConfig(ctx, w.Location, source)
	return repo, err
}
