package workspace

import (
	"testing"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github/githubtest"
)

func TestGitHubComesFromTheEnvironment(t *testing.T) {
	w := &Workspace{Env: githubtest.New(t).Env(), Location: config.Location{Root: t.TempDir()}}
	client, err := w.GitHub(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if repository, err := client.Repository(t.Context()); err != nil || repository.FullName != githubtest.Repository {
		t.Errorf("got %+v, %v", repository, err)
	}
}
