package github

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"path"
	"strconv"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// MaxCommentBytes is the length up to which GitHub takes any comment.
const MaxCommentBytes = 65536

// Comment is a comment on an issue, or in the conversation of a pull request.
type Comment struct {
	ID        int64
	Issue     int  `json:"-"` // the number of the issue or pull request
	Author    User `json:"-"`
	Body      string
	URL       string         `json:"html_url"`
	Reactions map[string]int // how many of each, by anyone; nil without any
	CreatedAt time.Time      `json:"created_at"`
	UpdatedAt time.Time      `json:"updated_at"`
}

// Comments returns the comments of an issue or pull request, oldest first.
func (c *Client) Comments(ctx context.Context, number int) ([]Comment, error) {
	return c.RecentComments(ctx, number, time.Time{})
}

// RecentComments is like [Client.Comments], for those that were written or edited since a time.
func (c *Client) RecentComments(ctx context.Context, number int, since time.Time) ([]Comment, error) {
	return Collect(paged(ctx, c, apiCall{
		path: issuePath(number) + "/comments", query: query{"since": timeText(since)},
		needs: readPulls, action: fmt.Sprintf("list the comments of #%d", number),
	}, each(commentOf)))
}

// CommentsSince lists the whole repository's comments that were written or edited since a time, the last updated first.
func (c *Client) CommentsSince(ctx context.Context, since time.Time) iter.Seq2[Comment, error] {
	return paged(ctx, c, apiCall{
		path: "issues/comments", query: query{"since": timeText(since), "sort": "updated", "direction": "desc"},
		needs: readPulls, action: "list recent comments",
	}, each(commentOf))
}

// CreateComment comments on an issue or pull request. It is never repeated.
func (c *Client) CreateComment(ctx context.Context, number int, body string) (Comment, error) {
	return fetch(ctx, c, apiCall{
		method: http.MethodPost, path: issuePath(number) + "/comments", body: gh.IssueComment{Body: &body}, once: true,
		needs: writePulls, action: fmt.Sprintf("comment on #%d", number),
	}, commentOf)
}

// EditComment replaces a comment's text.
func (c *Client) EditComment(ctx context.Context, id int64, body string) error {
	return c.write(ctx, apiCall{
		method: http.MethodPatch, path: fmt.Sprintf("issues/comments/%d", id), body: gh.IssueComment{Body: &body},
		needs: writePulls, action: fmt.Sprintf("edit comment %d", id),
	})
}

type wireComment struct {
	Comment
	User      wireUser
	IssueURL  string `json:"issue_url"`
	Reactions map[string]any
}

func commentOf(c wireComment) Comment {
	comment := c.Comment
	comment.Issue = int(trailingID(c.IssueURL))
	comment.Author = userOf(c.User)
	comment.Reactions = reactionCounts(c.Reactions)
	return comment
}

// trailingID returns the number that ends an API address, or 0.
func trailingID(address string) int64 {
	id, _ := strconv.ParseInt(path.Base(address), 10, 64)
	return id
}
