package github

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// Reaction is one user's emoji on a comment.
type Reaction struct {
	ID        int64
	Content   string // "+1", "-1", "laugh", "confused", "heart", "hooray", "rocket" or "eyes"
	User      User
	CreatedAt time.Time
}

type wireReaction struct {
	gh.Reaction
	CreatedAt time.Time `json:"created_at"`
}

// AddReaction reacts to a comment. Of several callers with one login, only the first gets added == true.
// It is never repeated, since a repeat would find the first try's reaction and report it as another's.
func (c *Client) AddReaction(ctx context.Context, commentID int64, content string) (reaction Reaction, added bool, err error) {
	var answer wireReaction
	response, err := c.send(ctx, c.once(), http.MethodPost, reactionsPath(commentID), map[string]string{"content": content}, &answer)
	if err != nil {
		return Reaction{}, false, failed(err, writePulls, "react to comment %d", commentID)
	}
	return reactionOf(answer), response.StatusCode == http.StatusCreated, nil
}

// Reactions returns everybody's reactions to a comment.
func (c *Client) Reactions(ctx context.Context, commentID int64) ([]Reaction, error) {
	return Collect(paged(reactionOf, func(page gh.ListOptions) ([]wireReaction, *gh.Response, error) {
		var answer []wireReaction
		response, err := c.send(ctx, c.api(), http.MethodGet, reactionsPath(commentID)+pageQuery(page, nil), nil, &answer)
		return answer, response, failed(err, readPulls, "list the reactions to comment %d", commentID)
	}))
}

// DeleteReaction takes a reaction back. One that is already gone is no error.
func (c *Client) DeleteReaction(ctx context.Context, commentID, reactionID int64) error {
	_, err := c.api().Reactions.DeleteIssueCommentReaction(ctx, c.owner, c.name, commentID, reactionID)
	return IgnoreNotFound(failed(err, writePulls, "remove a reaction from comment %d", commentID))
}

func reactionsPath(commentID int64) string {
	return fmt.Sprintf("issues/comments/%d/reactions", commentID)
}

func reactionOf(r wireReaction) Reaction {
	return Reaction{ID: r.GetID(), Content: r.GetContent(), User: userOf(r.User), CreatedAt: r.CreatedAt}
}

func reactionCounts(r *gh.Reactions) map[string]int {
	if r.GetTotalCount() == 0 {
		return nil
	}
	counts := map[string]int{
		"+1": r.GetPlusOne(), "-1": r.GetMinusOne(), "laugh": r.GetLaugh(), "confused": r.GetConfused(),
		"heart": r.GetHeart(), "hooray": r.GetHooray(), "rocket": r.GetRocket(), "eyes": r.GetEyes(),
	}
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count == 0 })
	return counts
}
