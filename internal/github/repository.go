package github

import (
	"context"
	"net/url"
	"strings"
)

// Repository describes the client's repository.
type Repository struct {
	FullName      string `json:"full_name"` // owner/name
	DefaultBranch string `json:"default_branch"`
	URL           string `json:"html_url"` // of its web page, like every URL field in this package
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
	return fetch(ctx, c, apiCall{needs: readMetadata, action: "read the repository " + c.FullName()}, asIs[Repository])
}

// CanWrite reports whether a user has write access or more. An unknown user has not.
func (c *Client) CanWrite(ctx context.Context, login string) (bool, error) {
	var level struct{ Permission string }
	_, err := c.do(ctx, apiCall{
		path:  "collaborators/" + url.PathEscape(login) + "/permission",
		needs: pushAccess, action: "read the access of " + login,
	}, &level)
	return level.Permission == "admin" || level.Permission == "write", IgnoreNotFound(err)
}

type wireUser struct{ Login, Type string }

func userOf(u wireUser) User { return User{Login: u.Login, Bot: u.Type == "Bot"} }

type wireRepositoryName struct {
	FullName string `json:"full_name"`
}

// isFork counts a deleted head repository as a fork.
func isFork(head, base wireRepositoryName) bool {
	return head.FullName == "" || !strings.EqualFold(head.FullName, base.FullName)
}
