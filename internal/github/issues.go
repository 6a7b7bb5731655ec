package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v60/github"
)

// Issue is an issue, or the conversation of a pull request.
type Issue struct {
	Number           int
	Title, Body, URL string
	Author           User
	Open             bool
	IsPullRequest    bool
	Labels           []string
}

// IssueEdit changes those fields of an issue that are not nil.
type IssueEdit struct {
	Open *bool
	Body *string
}

// Issue returns one issue.
func (c *Client) Issue(ctx context.Context, number int) (Issue, error) {
	call := apiCall{path: issuePath(number), needs: readIssues, action: fmt.Sprintf("read issue #%d", number)}
	return fetch(ctx, c, call, issueOf)
}

// EditIssue opens, closes or rewrites an issue.
func (c *Client) EditIssue(ctx context.Context, number int, edit IssueEdit) error {
	request := &gh.IssueRequest{Body: edit.Body}
	if edit.Open != nil {
		request.State = new("closed")
		if *edit.Open {
			request.State = new("open")
		}
	}
	return c.write(ctx, apiCall{
		method: http.MethodPatch, path: issuePath(number), body: request,
		needs: writeIssues, action: fmt.Sprintf("edit issue #%d", number),
	})
}

func issuePath(number int) string { return fmt.Sprintf("issues/%d", number) }

type wireIssue struct {
	Number             int
	Title, Body, State string
	URL                string `json:"html_url"`
	User               wireUser
	Labels             []wireLabel
	PullRequest        *struct{} `json:"pull_request"`
}

func issueOf(i wireIssue) Issue {
	return Issue{
		Number: i.Number, Title: i.Title, Body: i.Body, URL: i.URL, Author: userOf(i.User),
		Open: i.State == "open", IsPullRequest: i.PullRequest != nil, Labels: convertAll(labelOf, i.Labels),
	}
}

// wireLabel is an object, or by GitHub's description of an issue also a bare name.
type wireLabel struct{ Name string }

func (l *wireLabel) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &l.Name)
	}
	return json.Unmarshal(data, (*struct{ Name string })(l))
}

func labelOf(l wireLabel) string { return l.Name }
