package cli

import (
	"context"

	"github.com/shardline/shardline/internal/github"
)

// github returns a client for the repository that the environment or the git remote names.
func (a *app) github(ctx context.Context) (*github.Client, error) {
	options, err := github.Discover(ctx, a.root, a.env, a.getenv)
	if err != nil {
		return nil, err
	}
	return github.New(options)
}
