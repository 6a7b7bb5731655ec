package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/ci/permissions"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/output/markdown"
)

// maxCommands bounds the work and the reply that one comment can cause.
const maxCommands = 10

// A task is a request while it is carried out.
type task struct {
	Repo
	commandRequest
	answer
	// self is shardline's login.
	self string
	// resumed is set if another handler may have done a part.
	resumed bool
	// replies are shardline's recent ones in the pull request; nil until they are read.
	replies []reply

	pull      github.PullRequest
	grants    permissions.List
	grantsErr error
	// canWrite is nil until GitHub has been asked.
	canWrite *bool
	// rights holds those that the present handler's calls need, each with whether the commenter has it.
	rights map[right]bool
}

func (repo Repo) handleRequest(ctx context.Context, request commandRequest) error {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout) // after that, another handler may take over
	defer cancel()
	t := &task{Repo: repo, commandRequest: request, self: repo.Account()}
	claimed, err := t.claim(ctx)
	if err != nil {
		return err
	}
	if !claimed {
		repo.Logf("Comment %d is answered already, or deleted.", request.comment.ID)
		return nil
	}
	err = t.execute(ctx)
	if IsTemporary(err) {
		t.interrupted = true
		t.say("This could not be finished: " + markdown.Span(err.Error()) + " " +
			repo.promiseOfWatch("It will be taken up again.", "Please comment again."))
	} else if err != nil {
		t.say("This failed, and needs a maintainer: " + markdown.Span(err.Error()))
	}
	return errors.Join(err, t.finish(ctx))
}

func (t *task) execute(ctx context.Context) (err error) {
	if len(t.calls) > maxCommands {
		t.say(fmt.Sprintf("Nothing was done: a comment can hold at most %d commands.", maxCommands))
		return nil
	}
	if t.calls[0].tooDeep {
		t.say(fmt.Sprintf("Nothing was done: quotes and lists can be nested at most %d deep. "+
			"Put the command in a comment of its own.", maxNesting))
		return nil
	}
	if t.fromSweep && t.comment.UpdatedAt.After(t.comment.CreatedAt) { // only the event tells who changed which line
		t.say("This comment was edited, and its handler did not finish. " +
			"Please repeat in a new comment what is still needed.")
		return nil
	}
	t.pull, err = t.Client.PullRequest(ctx, t.comment.Issue)
	if err != nil {
		return err
	}
	t.grants, t.grantsErr = permissions.Load(t.Root)
	if t.grantsErr != nil {
		t.Logf("%v", t.grantsErr)
	}
	t.answerTypos()
	rows := table()
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.order, b.order) })
	for _, row := range rows {
		calls, err := t.allowedCalls(ctx, row.callsOf(t.calls))
		if err == nil && len(calls) > 0 {
			err = row.handle(t, ctx, calls)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *task) isOwn(login string) bool { return t.isSelf(login) || t.IsOwn(login) }

func (t *task) isSelf(login string) bool { return strings.EqualFold(login, t.self) }
