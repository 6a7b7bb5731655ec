package github

import (
	"context"
	"iter"
	"path"
	"strconv"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// MaxCommentBytes is the length up to which GitHub takes any comment.
const MaxCommentBytes = 65536

// Comment is a comment on an issue, or in the conversation of a pull request.
type Comment struct {
	ID                   int64
	Issue                int // the number of the issue or pull request
	Author               User
	Body, URL            string
	Reactions            map[string]int // how many of each, by anyone; nil without any
	CreatedAt, UpdatedAt time.Time
}

// Comments returns the comments of an issue or pull request, oldest first.
func (c *Client) Comments(ctx context.Context, number int) ([]Comment, error) {
	return c.comments(ctx, number, nil)
}

// RecentComments is like [Client.Comments], for those that were written or edited since a time.
func (c *Client) RecentComments(ctx context.Context, number int, since time.Time) ([]Comment, error) {
	return c.comments(ctx, number, new(since.UTC()))
}

func (c *Client) comments(ctx context.Context, number int, since *time.Time) ([]Comment, error) {
	return Collect(paged(commentOf, func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		comments, response, err := c.api().Issues.ListComments(ctx, c.owner, c.name, number, &gh.IssueListCommentsOptions{Since: since, ListOptions: page})
		return comments, response, failed(err, readPulls, "list the comments of #%d", number)
	}))
}

// CommentsSince lists the whole repository's comments that were written or edited since a time, the last updated first.
func (c *Client) CommentsSince(ctx context.Context, since time.Time) iter.Seq2[Comment, error] {
	return paged(commentOf, func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		const everyIssue = 0
		comments, response, err := c.api().Issues.ListComments(ctx, c.owner, c.name, everyIssue, &gh.IssueListCommentsOptions{
			Since: new(since.UTC()), Sort: new("updated"), Direction: new("desc"), ListOptions: page,
		})
		return comments, response, failed(err, readPulls, "list recent comments")
	})
}

// CreateComment comments on an issue or pull request. It is never repeated.
func (c *Client) CreateComment(ctx context.Context, number int, body string) (Comment, error) {
	comment, _, err := c.once().Issues.CreateComment(ctx, c.owner, c.name, number, &gh.IssueComment{Body: &body})
	return commentOf(comment), failed(err, writePulls, "comment on #%d", number)
}

// EditComment replaces a comment's text.
func (c *Client) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := c.api().Issues.EditComment(ctx, c.owner, c.name, id, &gh.IssueComment{Body: &body})
	return failed(err, writePulls, "edit comment %d", id)
}

func commentOf(c *gh.IssueComment) Comment {
	return Comment{
		ID: c.GetID(), Issue: int(trailingID(c.GetIssueURL())), Author: userOf(c.GetUser()), Body: c.GetBody(), URL: c.GetHTMLURL(),
		Reactions: reactionCounts(c.GetReactions()), CreatedAt: c.GetCreatedAt().Time, UpdatedAt: c.GetUpdatedAt().Time,
	}
}

// trailingID returns the number that ends an API address, or 0.
func trailingID(address string) int64 {
	id, _ := strconv.ParseInt(path.Base(address), 10, 64)
	return id
}
