package commands

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/github"
)

// An order is the commands of one version of a comment.
type order struct {
	comment github.Comment
	// key names the version: the comment's id, and for an edit a digest after it.
	key   string
	login string
	at    time.Time
	calls []call
	// edit is set for an edit's event, and swept where there is no event.
	edit, swept bool
}

func orderOf(comment github.Comment, byWord map[string]command) order {
	return order{
		comment: comment, key: strconv.FormatInt(comment.ID, 10), login: comment.Author.Login, at: comment.CreatedAt,
		calls: parse(comment.Body, byWord),
	}
}

// orderIn returns what an event asks for, which mostly is nothing.
func orderIn(event github.Event, byWord map[string]command) order {
	if !event.Issue.IsPullRequest || event.Comment.Author.Bot || event.Sender.Bot {
		return order{}
	}
	o := orderOf(*event.Comment, byWord)
	o.comment.Issue = event.Issue.Number
	switch {
	case event.Action == "created":
		return o
	case event.Action != "edited" || event.PreviousBody == nil:
		return order{}
	}
	before := parse(*event.PreviousBody, byWord)
	o.calls = slices.DeleteFunc(o.calls, func(c call) bool { return slices.ContainsFunc(before, c.equal) })
	o.edit, o.login, o.at = true, event.Sender.Login, event.Comment.UpdatedAt
	digest := sha256.Sum256(fmt.Appendf(nil, "%d %s %q %q", o.at.Unix(), o.login, *event.PreviousBody, o.comment.Body))
	o.key += fmt.Sprintf("-%x", digest[:6])
	return o
}

func isEditOf(key string, comment github.Comment) bool {
	return strings.HasPrefix(key, strconv.FormatInt(comment.ID, 10)+"-")
}
