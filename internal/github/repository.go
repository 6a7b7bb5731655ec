package github

import (
	"context"
	"errors"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// Repository describes the client's repository.
type Repository struct {
	FullName      string // owner/name
	DefaultBranch string
	URL           string // of its web page, like every URL field in this package
}

// User is a person or a bot.
type User struct {
	Login string
	Bot   bool
}

// ActionsBot is the login behind a workflow's GITHUB_TOKEN.
const ActionsBot = "github-actions[bot]"

// Repository returns the client's repository.
func (c *Client) Repository(ctx context.Context) (Repository, error) {
	repository, _, err := c.api().Repositories.Get(ctx, c.owner, c.name)
	return repositoryOf(repository), failed(err, readMetadata, "read the repository %s", c.FullName())
}

// CanWrite reports whether a user has write access or more. An unknown user has not.
func (c *Client) CanWrite(ctx context.Context, login string) (bool, error) {
	level, _, err := c.api().Repositories.GetPermissionLevel(ctx, c.owner, c.name, url.PathEscape(login))
	if err = failed(err, pushToTheRepo, "read the access of %s", login); errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}

func repositoryOf(r *gh.Repository) Repository {
	return Repository{FullName: r.GetFullName(), DefaultBranch: r.GetDefaultBranch(), URL: r.GetHTMLURL()}
}

func userOf(u *gh.User) User {
	return User{Login: u.GetLogin(), Bot: u.GetType() == "Bot"}
}

// isFork takes a head repository that has been deleted for a fork.
func isFork(head, base *gh.Repository) bool {
	return head.GetFullName() == "" || !strings.EqualFold(head.GetFullName(), base.GetFullName())
}
