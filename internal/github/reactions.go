package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Reaction is one user's emoji on a comment.
type Reaction struct {
	ID        int64
	Content   string // "+1", "-1", "laugh", "confused", "heart", "hooray", "rocket" or "eyes"
	User      User
	CreatedAt time.Time
}

type wireReaction struct {
	ID        int64
	Content   string
	User      wireUser
	CreatedAt time.Time `json:"created_at"`
}

// AddReaction reacts to a comment. Of several callers with one login, only the first gets added == true.
// It is never repeated, since a repeat would find the first try's reaction and report it as another's.
func (c *Client) AddReaction(
	ctx context.Context, commentID int64, content string,
) (reaction Reaction, added bool, err error) {
	var answer wireReaction
	response, err := c.do(ctx, apiCall{
		method: http.MethodPost, path: reactionsPath(commentID),
		body: map[string]string{"content": content}, once: true,
		needs: writePulls, action: fmt.Sprintf("react to comment %d", commentID),
	}, &answer)
	if err != nil {
		return Reaction{}, false, err
	}
	return reactionOf(answer), response.StatusCode == http.StatusCreated, nil
}

// Reactions returns everybody's reactions to a comment.
func (c *Client) Reactions(ctx context.Context, commentID int64) ([]Reaction, error) {
	return Collect(paged(ctx, c, apiCall{
		path:  reactionsPath(commentID),
		needs: readPulls, action: fmt.Sprintf("list the reactions to comment %d", commentID),
	}, each(reactionOf)))
}

// DeleteReaction takes a reaction back. One that is already gone is no error.
func (c *Client) DeleteReaction(ctx context.Context, commentID, reactionID int64) error {
	return IgnoreNotFound(c.write(ctx, apiCall{
		method: http.MethodDelete, path: fmt.Sprintf("%s/%d", reactionsPath(commentID), reactionID),
		needs: writePulls, action: fmt.Sprintf("remove a reaction from comment %d", commentID),
	}))
}

func reactionsPath(commentID int64) string {
	return fmt.Sprintf("issues/comments/%d/reactions", commentID)
}

func reactionOf(r wireReaction) Reaction {
	return Reaction{ID: r.ID, Content: r.Content, User: userOf(r.User), CreatedAt: r.CreatedAt}
}

// reactionCounts reads an object that has a count for each content, beside other fields.
func reactionCounts(wire map[string]any) map[string]int {
	counts := map[string]int{}
	for content := range strings.FieldsSeq("+1 -1 laugh confused heart hooray rocket eyes") {
		if count, _ := wire[content].(float64); count > 0 {
			counts[content] = int(count)
		}
	}
	if len(counts) == 0 {
		return nil
	}
	return counts
}
