package commands

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/github"
)

// Shardline's reactions to a comment. GitHub tells only one caller that it added a reaction, so each is a lock.
const (
	taken       = "eyes"
	dispatching = "rocket"
	succeeded   = "+1"
	refused     = "confused"
)

// lockTimeout is how long a handler that holds a reaction is assumed to be alive.
const lockTimeout = 5 * time.Minute

// errTryLater ends a task that must wait for GitHub or for another handler.
var errTryLater = errors.New("try again later")

// isFinal reports whether the reaction says that a comment is answered.
func isFinal(reaction github.Reaction) bool {
	return reaction.Content == succeeded || reaction.Content == refused
}

// claim reports whether the request is still to be carried out. If another handler has it, claim waits a little for
// its answer, and then takes over: every operation finds out for itself what has been done.
func (t *task) claim(ctx context.Context) (bool, error) {
	for poll := range t.pollWithBackoff(ctx) {
		// An App gets its reaction added even where the workflow token has answered, before the switch.
		if t.edit || t.fromSweep || poll > 0 || t.Config.Workflows.App.Used() {
			if answered, err := t.answered(ctx); answered || err != nil {
				return false, github.IgnoreNotFound(err)
			}
		}
		reaction, added, err := t.Client.AddReaction(ctx, t.comment.ID, taken)
		if errors.Is(err, github.ErrNotFound) {
			return false, nil
		} else if err != nil {
			t.Logf("%v", err)
		} else if reaction.User.Login != "" {
			t.self = reaction.User.Login
		}
		if added {
			t.resumed = t.resumed || t.fromSweep
			return true, nil
		}
		t.resumed = true
		abandoned := t.Client.Now().Sub(reaction.CreatedAt) > lockTimeout ||
			slices.ContainsFunc(t.replies, t.interruptedIn)
		if poll > 0 && abandoned {
			break
		}
	}
	t.replies = nil // they may be old by now
	return true, ctx.Err()
}

// answered also removes the reactions that another version of the comment got.
func (t *task) answered(ctx context.Context) (bool, error) {
	// A handler replies before it reacts. Read in this order, no reaction is seen without its reply.
	reactions, err := t.Client.Reactions(ctx, t.comment.ID)
	if err != nil {
		return false, err
	}
	t.replies = nil
	if err := t.readReplies(ctx); err != nil {
		return false, err
	}
	reactions = slices.DeleteFunc(reactions, func(r github.Reaction) bool { return !t.isOwn(r.User.Login) })
	ofOtherAccount := func(r github.Reaction) bool { return !t.isSelf(r.User.Login) }
	final := slices.ContainsFunc(reactions, isFinal)
	i := slices.IndexFunc(t.replies, t.answeredIn)
	switch {
	case i >= 0 && !final:
		return true, t.react(ctx, t.replies[i].Refused)
	case i >= 0:
		return true, nil
	case !final:
		t.resumed = t.resumed || slices.ContainsFunc(reactions, ofOtherAccount)
		return false, nil
	case t.fromSweep: // with both reactions, the next sweep need not ask
		_, _, err := t.Client.AddReaction(ctx, t.comment.ID, taken)
		return true, err
	case !t.sharesReactions():
		return true, nil
	}
	for _, reaction := range slices.DeleteFunc(reactions, ofOtherAccount) { // those cannot be removed
		if err := t.Client.DeleteReaction(ctx, t.comment.ID, reaction.ID); err != nil {
			return false, err
		}
	}
	t.resumed = !t.edit
	return false, nil
}

// sharesReactions reports whether the comment has had several versions. Only a reply can show which is answered.
func (t *task) sharesReactions() bool {
	return t.edit || slices.ContainsFunc(t.replies, func(r reply) bool {
		return slices.ContainsFunc(r.Answers, func(key string) bool { return isEditOf(key, t.comment) })
	})
}

func (t *task) answeredIn(r reply) bool    { return slices.Contains(r.Answers, t.key) }
func (t *task) interruptedIn(r reply) bool { return r.Interrupted == t.key }

func (t *task) react(ctx context.Context, refusal bool) error {
	content := succeeded
	if refusal {
		content = refused
	}
	_, _, err := t.Client.AddReaction(ctx, t.comment.ID, content)
	return github.IgnoreNotFound(err)
}
