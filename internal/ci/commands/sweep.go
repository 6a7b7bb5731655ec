package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// Lookback is how far back the comments of a [Snapshot] must reach. A reply that waits longer is edited, to stay within it.
const Lookback = 24 * time.Hour

// maxResumed bounds the commands that one sweep takes over. The next one goes on.
const maxResumed = 20

// Snapshot is what watch knows of the repository.
type Snapshot struct {
	// Comments are the whole repository's that were written or edited within [Lookback]. Older ones do no harm.
	Comments []github.Comment
	// Open reports whether a number is that of an open pull request.
	Open func(number int) bool
	// Checked reports whether a sweep that ended well has seen a comment at its present [Repo.Progress].
	Checked func(github.Comment) bool
	// Running, if set, reports whether an attempt is known to be under way, on the head of an open pull request.
	Running func(run int64, attempt int) bool
	// Restarted, if set, is given each run whose queued rerun is carried out, as it was before that.
	Restarted func(github.Run)
	// Result returns, as inert Markdown, how a finished run of /rerun-test went. The request comes from the run's title,
	// and holds no tests. After an error, the next sweep asks again.
	Result func(ctx context.Context, run github.Run, request workflows.TestsRequest) (string, error)
}

// ProcessPending does, each exactly once, what the comments leave to be done:
//
//   - A rerun that met an unfinished run is carried out once that attempt has ended. It is dropped after a push, a close or
//     /cancel-ci, and has been served if the run has a later attempt, whoever started it.
//   - The result of a run of /rerun-test is added to the reply that announced it.
//   - A command whose handler died, or did not start within five minutes, is carried out and answered.
//
// A waiting rerun that is not Running costs two requests, a waiting result one, and so does a command that is answered by a reaction alone
// and not yet Checked. It goes on after an error.
// Only one sweep may run at a time. It restarts runs, so call it before reading them.
func (repo Repo) ProcessPending(ctx context.Context, sweep Snapshot) error {
	var errs []error
	replies := repliesIn(sweep.Comments, repo.IsOwn)
	for _, r := range replies {
		if r.any() {
			errs = append(errs, repo.processReply(ctx, r, sweep))
		}
	}
	orders := repo.inDoubt(sweep, replies)
	for _, o := range orders[max(0, len(orders)-maxResumed):] {
		errs = append(errs, repo.resume(ctx, o))
	}
	return errors.Join(errs...)
}

// inDoubt returns the orders that are not known to be answered, oldest first.
func (repo Repo) inDoubt(sweep Snapshot, replies []reply) []order {
	var orders []order
	for _, c := range sweep.Comments {
		if !due(c, repo.Client.Now()) || !sweep.Open(c.Issue) {
			continue
		}
		o := orderOf(c, commandsByWord(repo.Config.Commands.Aliases))
		replied := slices.ContainsFunc(replies, func(r reply) bool { return slices.Contains(r.Answers, o.key) })
		if o.swept = true; len(o.calls) > 0 && (!looksAnswered(c) || !replied && !sweep.Checked(c)) {
			orders = append(orders, o)
		}
	}
	slices.SortFunc(orders, func(a, b order) int { return cmp.Compare(a.comment.ID, b.comment.ID) })
	return orders
}

// due reports whether a comment's own handler has had its turn, and the comment is still recent.
func due(c github.Comment, now time.Time) bool {
	if c.Author.Bot || now.Sub(c.UpdatedAt) > Lookback {
		return false
	}
	return c.Reactions[taken] > 0 || now.Sub(c.UpdatedAt) >= lease && now.Sub(c.CreatedAt) <= Lookback
}

// looksAnswered goes by the counts of reactions, which come with the listing and include everybody's.
func looksAnswered(c github.Comment) bool {
	return c.Reactions[taken] > 0 && c.Reactions[succeeded]+c.Reactions[refused] > 0
}

// resume serves an order unless shardline itself, and no bystander, has closed it with a reaction.
func (repo Repo) resume(ctx context.Context, o order) error {
	if looksAnswered(o.comment) {
		reactions, err := repo.Client.Reactions(ctx, o.comment.ID)
		closesIt := func(r github.Reaction) bool { return closes(r) && repo.IsOwn(r.User.Login) }
		if err != nil || slices.ContainsFunc(reactions, closesIt) {
			return github.IgnoreNotFound(err)
		}
	}
	return repo.serve(ctx, o)
}

// Progress names how far a command has got, or what a reply still owes. It is "" for any other comment. While the stages
// of a pull request's comments and its runs stay as they are, a sweep has nothing new to do there.
func (repo Repo) Progress(comment github.Comment) string {
	if replies := repliesIn([]github.Comment{comment}, repo.IsOwn); len(replies) > 0 && replies[0].any() {
		stage := fmt.Sprint(replies[0].Reruns, replies[0].Results)
		if !repo.Deadline(comment).IsZero() {
			stage += " not found yet"
		}
		return stage
	}
	if !repo.hasCommands(comment) {
		return ""
	}
	answered := looksAnswered(comment)
	return fmt.Sprint(comment.UpdatedAt.Unix(), comment.Reactions[succeeded], answered, !answered && due(comment, repo.Client.Now()))
}

func (repo Repo) hasCommands(comment github.Comment) bool {
	return !comment.Author.Bot && len(parse(comment.Body, commandsByWord(repo.Config.Commands.Aliases))) > 0
}

// Overdue reports whether a comment has commands without an answer, which a sweep takes over.
func (repo Repo) Overdue(comment github.Comment) bool {
	return !looksAnswered(comment) && due(comment, repo.Client.Now()) && repo.hasCommands(comment)
}

// Deadline returns when the comment's [Repo.Progress] will change by time alone, or zero. A sweep then takes over a
// command that no handler has answered, and gives up on a run that GitHub has not named.
func (repo Repo) Deadline(comment github.Comment) time.Time {
	unnamed := func(o pendingResult) bool { return o.Run == 0 }
	var since time.Time
	replies := repliesIn([]github.Comment{comment}, repo.IsOwn)
	if len(replies) > 0 && slices.ContainsFunc(replies[0].Results, unnamed) {
		since = comment.CreatedAt
	} else if !looksAnswered(comment) && repo.hasCommands(comment) {
		since = comment.UpdatedAt
	}
	if repo.Client.Now().Sub(since) > lease {
		return time.Time{}
	}
	return since.Add(lease + time.Second)
}

// Wrote reports whether shardline wrote the comment, without which no state in it counts.
func (repo Repo) Wrote(comment github.Comment) bool {
	return repo.IsOwn(comment.Author.Login)
}
