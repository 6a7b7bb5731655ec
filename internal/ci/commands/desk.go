// Package commands carries out the commands in comments on pull requests.
//
// [Repo.Handle] takes one event. [Repo.ProcessPending], which watch calls, does what is left over: reruns that had to wait for a
// run's end, the results of /rerun-test, and commands whose handler died or never ran.
//
// All state is on GitHub. Shardline's reactions show that a comment is taken and that it is answered (claim.go), and the
// first line of a reply holds what is still owed (reply.go).
package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/ci/permissions"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
)

// maxCommands bounds the work and the reply that one comment can cause.
const maxCommands = 10

// Repo takes the commands of one repository. Only Sleep and ConfigErr may be nil.
type Repo struct {
	Client *github.Client
	// Root is a checkout of the default branch, which holds the permissions and the tests.
	Root string
	// Config is the default branch's; an empty one if there is none.
	Config *config.Config
	// ConfigErr says what is wrong with the configuration. Commands that need no tests work all the same.
	ConfigErr error
	// Logf gets a line for everything that is done.
	Logf func(format string, args ...any)
	// Sleep stands in for the waits between two looks at GitHub.
	Sleep func(time.Duration)
}

// Handle carries out and answers the commands of an issue_comment event. A refusal is an answer, and no error.
// The same event may be handled again, also at the same time: that does only what is still undone.
func (repo Repo) Handle(ctx context.Context, event github.Event) error {
	if event.Comment == nil || event.Issue == nil {
		return fmt.Errorf("commands come with the event issue_comment, and this is %s", event.Name)
	}
	o := orderIn(event, commandsByWord(repo.Config.Commands.Aliases))
	if len(o.calls) == 0 {
		repo.Logf("No command to carry out.")
		return nil
	}
	return repo.serve(ctx, o)
}

// A task is an order while it is carried out.
type task struct {
	Repo
	order
	answer
	// self is shardline's login.
	self string
	// resumed is set if another handler may have done a part.
	resumed bool
	// replies are shardline's recent ones in the thread; nil until they are read.
	replies []reply

	pull      github.PullRequest
	grants    permissions.List
	grantsErr error
	writer    *bool
	// rights holds those that the present handler's calls need, each with whether the commenter has it.
	rights map[right]bool
}

func (repo Repo) serve(ctx context.Context, o order) error {
	ctx, cancel := context.WithTimeout(ctx, lease) // after that, another handler may take over
	defer cancel()
	t := &task{Repo: repo, order: o, self: repo.Account()}
	if mine, err := t.claim(ctx); err != nil {
		return err
	} else if !mine {
		repo.Logf("Comment %d is answered already, or deleted.", o.comment.ID)
		return nil
	}
	err := t.carryOut(ctx)
	if IsTemporary(err) {
		t.interrupted = true
		t.say("This could not be finished: " + code(err.Error()) + " " + repo.orElse("It will be taken up again.", "Please comment again."))
	} else if err != nil {
		t.say("This failed, and needs a maintainer: " + code(err.Error()))
	}
	return errors.Join(err, t.finish(ctx))
}

func (t *task) carryOut(ctx context.Context) (err error) {
	if len(t.calls) > maxCommands {
		t.say(fmt.Sprintf("Nothing was done: a comment can hold at most %d commands.", maxCommands))
		return nil
	}
	if t.calls[0].tooDeep {
		t.say(fmt.Sprintf("Nothing was done: quotes and lists can be nested at most %d deep. Put the command in a comment of its own.", maxNesting))
		return nil
	}
	if t.swept && t.comment.UpdatedAt.After(t.comment.CreatedAt) { // only the event tells who changed which line
		t.say("This comment was edited, and its handler did not finish. Please repeat in a new comment what is still needed.")
		return nil
	}
	if t.pull, err = t.Client.PullRequest(ctx, t.comment.Issue); err != nil {
		return err
	}
	if t.grants, t.grantsErr = permissions.Load(t.Root); t.grantsErr != nil {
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

// Account returns the login behind shardline's token.
func (repo Repo) Account() string { return cmp.Or(repo.Config.Commands.Account, github.ActionsBot) }

// IsOwn reports whether a login is shardline's. With an App, the workflow token's still is, for what it wrote.
func (repo Repo) IsOwn(login string) bool {
	return strings.EqualFold(login, repo.Account()) || repo.Config.Workflows.App.Used() && login == github.ActionsBot
}

func (t *task) isOwn(login string) bool { return t.isSelf(login) || t.IsOwn(login) }

func (t *task) isSelf(login string) bool { return strings.EqualFold(login, t.self) }

// IsTemporary reports whether a later try may succeed.
func IsTemporary(err error) bool {
	_, limited := errors.AsType[*github.RateLimitError](err)
	return limited || errors.Is(err, github.ErrUnavailable) || errors.Is(err, context.Canceled) || errors.Is(err, errTryLater)
}

// Delay lets time pass, unless ctx ends first.
func (repo Repo) Delay(ctx context.Context, length time.Duration) error {
	if repo.Sleep != nil {
		repo.Sleep(length)
		return ctx.Err()
	}
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err()
}

// pollWithBackoff yields at once, and then after growing pauses that come to about 8 seconds.
func (repo Repo) pollWithBackoff(ctx context.Context) iter.Seq[int] {
	const firstPause, pauses = 125 * time.Millisecond, 6
	return func(yield func(int) bool) {
		for look := 0; yield(look) && look < pauses && ctx.Err() == nil; look++ {
			_ = repo.Delay(ctx, firstPause<<look) // the caller's next request fails
		}
	}
}
