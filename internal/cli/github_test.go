package cli

import (
	"testing"

	"github.com/shardline/shardline/internal/github/githubtest"
)

func TestGitHubComesFromTheEnvironment(t *testing.T) {
	a := &app{env: githubtest.New(t).Env(), root: t.TempDir()}
	client, err := a.github(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if repository, err := client.Repository(t.Context()); err != nil || repository.FullName != githubtest.Repository {
		t.Errorf("got %+v, %v", repository, err)
	}
}
