// Package commands carries out the commands in comments on pull requests.
//
// table.go lists the commands. [Repo.Handle] takes one event. [Repo.ProcessPending], which watch calls, does the rest:
// reruns that had to wait for a run's end, the results of /rerun-test, and commands whose handler died or never ran.
//
// All state is on GitHub. Shardline's reactions show that a comment is taken and that it is answered (claim.go), and
// the first line of a reply holds what is still pending (reply.go).
package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/machine"
)

// Repo is a repository on GitHub, with its checkout and configuration. Only Sleep and ConfigErr may be nil.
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
	// Sleep replaces the waits between two polls of GitHub.
	Sleep func(time.Duration)
}

// Handle carries out and answers the commands of an issue_comment event. A refusal is an answer, and no error.
// The same event may be handled again, also at the same time: that does only what is still undone.
func (repo Repo) Handle(ctx context.Context, event github.Event) error {
	if event.Comment == nil || event.Issue == nil {
		return fmt.Errorf("commands come with the event issue_comment, and this is %s", event.Name)
	}
	request := requestIn(event, commandsByWord(repo.Config.Commands.Aliases))
	if len(request.calls) == 0 {
		repo.Logf("No command to carry out.")
		return nil
	}
	return repo.handleRequest(ctx, request)
}

// Account returns the login behind shardline's token.
func (repo Repo) Account() string { return cmp.Or(repo.Config.Commands.Account, github.ActionsBot) }

// IsOwn reports whether a login is shardline's. With an App, the workflow token's still is, for what it wrote.
func (repo Repo) IsOwn(login string) bool {
	return strings.EqualFold(login, repo.Account()) || repo.Config.Workflows.App.Used() && login == github.ActionsBot
}

// IsTemporary reports whether a later try may succeed.
func IsTemporary(err error) bool {
	return machine.IsFault(err) || errors.Is(err, context.Canceled) || errors.Is(err, errTryLater)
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

// pollWithBackoff yields at once, and then after growing delays that come to about 8 seconds.
func (repo Repo) pollWithBackoff(ctx context.Context) iter.Seq[int] {
	const firstDelay, delays = 125 * time.Millisecond, 6
	return func(yield func(int) bool) {
		for poll := 0; yield(poll) && poll < delays && ctx.Err() == nil; poll++ {
			_ = repo.Delay(ctx, firstDelay<<poll) // the caller's next request fails
		}
	}
}
