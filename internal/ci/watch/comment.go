package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/ci/status"
	"github.com/shardline/shardline/internal/github"
)

const (
	marker = "<!-- shardline:states:1 -->"
	// The text and the ledger share a comment.
	maxText   = 24_000
	maxLedger = github.MaxCommentBytes - maxText - 100
)

func isStatesComment(repo commands.Repo, comment github.Comment) bool {
	return repo.Wrote(comment) && strings.HasPrefix(comment.Body, marker)
}

// redraft has the CI States comment written, if its text is no longer true.
func (s *sweep) redraft(ctx context.Context, pull github.PullRequest, state status.Pull, comments []github.Comment) {
	draft := github.Comment{Issue: pull.Number}
	if i := slices.IndexFunc(comments, func(c github.Comment) bool { return isStatesComment(s.commands, c) }); i >= 0 {
		draft.ID, draft.Body = comments[i].ID, comments[i].Body
	} else if !pull.Open || len(state.Pipelines) == 0 {
		return
	}
	text := marker + "\n" + state.Comment(maxText)
	old, hidden := splitComment(draft.Body)
	if old != text {
		s.publish(ctx, "")
		draft.Body, s.draft = text+hidden, &draft
	}
}

// publish writes the draft, if there is one, with the given ledger in place of its own. It reports whether it did.
func (s *sweep) publish(ctx context.Context, ledger string) bool {
	if s.draft == nil {
		return false
	}
	comment := *s.draft
	if s.draft = nil; ledger != "" {
		text, _ := splitComment(comment.Body)
		comment.Body = text + ledger
	}
	var err error
	if comment.ID != 0 {
		err = s.client.EditComment(ctx, comment.ID, comment.Body)
	} else {
		var created github.Comment
		created, err = s.client.CreateComment(ctx, comment.Issue, comment.Body)
		comment.ID = created.ID
	}
	if errors.Is(err, github.ErrLocked) { // to come back would fail every sweep, for as long as it is locked
		s.logf("#%d: %v", comment.Issue, err)
		return false
	} else if err != nil {
		s.next.Due[comment.Issue] = nextSweep
		s.note(fmt.Errorf("#%d: %w", comment.Issue, err))
		return false
	}
	s.holder = comment
	return true
}

// storeLedger is for a ledger that no comment has taken along. It takes an edit of its own, which changes nothing that
// a reader sees, and is made only if the next sweep would be the worse without it.
func (s *sweep) storeLedger(ctx context.Context) {
	if s.surveyed && !s.ledgerStored && s.holder.ID != 0 && (s.next.addsTo(s.stored) || s.costly) {
		s.draft = &s.holder
		s.ledgerStored = s.publish(ctx, s.next.hidden())
	}
}
