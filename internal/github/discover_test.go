package github_test

import (
	"os"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/testenv"
)

// Like the real gh, this one prefers a token from the environment.
const fakeGH = `#!/bin/sh
host=${3#--hostname=}
[ "$host" != stranger.invalid ] && echo "${GH_TOKEN:-${GH_ENTERPRISE_TOKEN:-stored for $host}}"
`

func TestDiscover(t *testing.T) {
	t.Setenv("PATH", testenv.Tree(t, files{"gh": fakeGH})+":"+os.Getenv("PATH"))
	const public, server = github.PublicAPI, "https://ghe.invalid/api/v3"
	for _, test := range []struct{ remotes, env, api, token, problem string }{
		{env: "GITHUB_REPOSITORY=acme/demo GITHUB_TOKEN=job", api: public, token: "job"},
		{env: "GITHUB_REPOSITORY=acme/demo GITHUB_TOKEN=job GH_TOKEN=own GITHUB_API_URL=" + server, api: server, token: "own"},
		{env: "GITHUB_REPOSITORY=acme/demo GH_HOST=ghe.invalid", api: server, token: "stored for ghe.invalid"},
		{remotes: "https://user:secret@GitHub.com/acme/demo.git/", env: "GH_TOKEN=own", api: public, token: "own"},
		{remotes: "git@github.com:acme/demo.git", api: public, token: "stored for github.com"},
		{remotes: "ssh://git@ssh.github.com:443/acme/demo", api: public, token: "stored for github.com"},
		{remotes: "git@github.com:me/fork.git git@github.com:acme/demo.git", api: public, token: "stored for github.com"},
		{remotes: "git@corp.ghe.com:acme/demo", api: "https://api.corp.ghe.com", token: "stored for corp.ghe.com"},
		{remotes: "https://ghe.invalid:8443/acme/demo", api: "https://ghe.invalid:8443/api/v3", token: "stored for ghe.invalid:8443"},
		{remotes: "ssh://git@ghe.invalid:22/acme/demo", env: "GH_TOKEN=own GH_HOST=ghe.invalid", api: server, token: "own"},

		// A token goes only to the host that it was meant for.
		{remotes: "git@ghe.invalid:acme/demo", env: "GH_TOKEN=own GH_ENTERPRISE_TOKEN=other", api: server, token: "stored for ghe.invalid"},
		{remotes: "git@github.com:acme/demo", env: "GH_TOKEN=own GH_HOST=ghe.invalid", api: public, token: "stored for github.com"},
		{remotes: "https://stranger.invalid/acme/demo", env: "GH_TOKEN=own", problem: "no token for stranger.invalid: set GH_TOKEN with GH_HOST="},

		{problem: "no git remote"},
		{remotes: "/srv/demo", problem: "set GITHUB_REPOSITORY"},
		{remotes: "clones/acme/demo", problem: "set GITHUB_REPOSITORY"},
		{remotes: "https://user:secret@ghe.invalid/a/b/c", problem: "names no repository"},
	} {
		t.Run(test.remotes+" "+test.env, func(t *testing.T) {
			dir, env := t.TempDir(), strings.Fields(test.env)
			testenv.Git(t, dir, "init", "-q")
			for i, remote := range strings.Fields(test.remotes) {
				testenv.Git(t, dir, "remote", "add", []string{"origin", "upstream"}[i], remote)
			}
			options, err := github.Discover(t.Context(), dir, env, lookUp(env...))
			if test.problem == "" {
				same(t, []string{value(options, err).Repository, options.APIURL, options.Token}, []string{"acme/demo", test.api, test.token})
			} else if err == nil || !strings.Contains(err.Error(), test.problem) || strings.Contains(err.Error(), "secret") {
				t.Errorf("got %v, want %q", err, test.problem)
			}
		})
	}
}
