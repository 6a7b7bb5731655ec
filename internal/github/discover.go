package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	publicHost    = "github.com"
	helperTimeout = 30 * time.Second // gh may wait for a keyring
)

// Discover finds the repository, its API and a token, in a job or on a maintainer's machine.
// git and gh run in dir with env.
//
// The repository is GITHUB_REPOSITORY, or else that of the git remote "upstream" or "origin". The API is
// GITHUB_API_URL, or else that of the remote's host, of GH_HOST or of github.com. GH_TOKEN or GITHUB_TOKEN goes only to
// the host that the environment names (github.com if it names none). Any other host gets its `gh auth token`.
func Discover(ctx context.Context, dir string, env []string, getenv func(string) string) (Options, error) {
	helper := func(program string, args ...string) string {
		ctx, cancel := context.WithTimeout(ctx, helperTimeout)
		defer cancel()
		command := exec.CommandContext(ctx, program, args...)
		command.Dir = dir
		command.Env = withoutTokens(env)
		command.WaitDelay = time.Second
		output, err := command.Output()
		if err != nil {
			return ""
		}
		return strings.TrimSpace(string(output))
	}
	configured := cmp.Or(getenv("GITHUB_API_URL"), apiOf(cmp.Or(getenv("GH_HOST"), publicHost)))
	options := Options{Repository: getenv("GITHUB_REPOSITORY"), APIURL: configured}
	if options.Repository == "" {
		remote := cmp.Or(helper("git", "remote", "get-url", "upstream"), helper("git", "remote", "get-url", "origin"))
		host, repository, err := parseRemote(remote)
		if err != nil {
			return Options{}, fmt.Errorf("%w: set GITHUB_REPOSITORY to owner/name", err)
		}
		options.Repository = repository
		options.APIURL = cmp.Or(getenv("GITHUB_API_URL"), apiOf(host))
	}
	host := hostOf(options.APIURL)
	advice := "set GH_TOKEN with GH_HOST=" + host
	if host == hostOf(configured) {
		options.Token = strings.TrimSpace(cmp.Or(getenv("GH_TOKEN"), getenv("GITHUB_TOKEN")))
		advice = "set GH_TOKEN or GITHUB_TOKEN"
	}
	if options.Token == "" {
		options.Token = helper("gh", "auth", "token", "--hostname="+host)
	}
	if options.Token == "" {
		return Options{}, fmt.Errorf("no token for %s: %s, or run `gh auth login --hostname %s`", host, advice, host)
	}
	return options, nil
}

// IsTokenVariable reports whether gh takes a token from the environment variable of that name.
func IsTokenVariable(name string) bool {
	names := []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	return slices.Contains(names, name)
}

// withoutTokens keeps gh from answering with a variable's token, which it would do for any host.
func withoutTokens(env []string) []string {
	kept := []string{} // nil would mean this process's environment
	for _, pair := range env {
		if name, _, _ := strings.Cut(pair, "="); !IsTokenVariable(name) {
			kept = append(kept, pair)
		}
	}
	return kept
}

// parseRemote reads a URL, or git's short form user@host:owner/name.
// Its errors omit the remote, which may hold a password.
func parseRemote(remote string) (host, repository string, err error) {
	if remote == "" {
		return "", "", errors.New("there is no git remote upstream or origin to find the repository by")
	}
	login, path, short := strings.Cut(remote, ":")
	if short && !strings.HasPrefix(path, "//") {
		remote = "ssh://" + login + "/" + path
	}
	if address, err := url.Parse(remote); err == nil {
		host = strings.ToLower(address.Hostname())
		repository = strings.TrimSuffix(strings.Trim(address.Path, "/"), ".git")
		if address.Scheme == "https" && address.Port() != "443" {
			host = strings.ToLower(address.Host) // only then is the port the API's too
		}
	}
	if host == "ssh."+publicHost || host == "www."+publicHost {
		host = publicHost
	}
	if host == "" || !repositoryName.MatchString(repository) {
		return "", "", errors.New("the git remote names no repository on GitHub")
	}
	return host, repository, nil
}

// hasAPISubdomain tells GitHub's own hosts from an Enterprise Server, whose API lies under /api/v3.
func hasAPISubdomain(host string) bool {
	return host == publicHost || strings.HasSuffix(host, ".ghe.com")
}

func apiOf(host string) string {
	host = strings.ToLower(host)
	if hasAPISubdomain(host) {
		return "https://api." + host
	}
	return "https://" + host + "/api/v3"
}

func hostOf(api string) string {
	address, err := url.Parse(strings.ToLower(api))
	if err != nil || address.Host == "" {
		return api
	}
	parent := strings.TrimPrefix(address.Host, "api.")
	if hasAPISubdomain(parent) {
		return parent
	}
	return address.Host
}
