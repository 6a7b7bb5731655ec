package github

import (
	"context"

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
	issue, _, err := c.api().Issues.Get(ctx, c.owner, c.name, number)
	if err != nil {
		return Issue{}, failed(err, readIssues, "read issue #%d", number)
	}
	return issueOf(issue), nil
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
	_, _, err := c.api().Issues.Edit(ctx, c.owner, c.name, number, request)
	return failed(err, writeIssues, "edit issue #%d", number)
}

func issueOf(i *gh.Issue) Issue {
	return Issue{
		Number: i.GetNumber(), Title: i.GetTitle(), Body: i.GetBody(), URL: i.GetHTMLURL(), Author: userOf(i.GetUser()),
		Open: i.GetState() == "open", IsPullRequest: i.IsPullRequest(), Labels: convertAll((*gh.Label).GetName, i.Labels),
	}
}
