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

// Lookback is how far back the comments of a [Sweep] must reach. A reply that waits longer is edited, to stay within it.
const Lookback = 24 * time.Hour

// maxResumed bounds the commands that one sweep takes over. The next one goes on.
const maxResumed = 20

// Sweep is what watch knows of the repository.
type Sweep struct {
	// Comments are the whole repository's that were written or edited within [Lookback]. Older ones do no harm.
	Comments []github.Comment
	// Open reports whether a number is that of an open pull request.
	Open func(number int) bool
	// Checked reports whether a sweep that ended well has seen a comment at its present [Desk.Stage].
	Checked func(github.Comment) bool
	// Running, if set, reports whether an attempt is known to be under way, on the head of an open pull request.
	Running func(run int64, attempt int) bool
	// Restarted, if set, is given each run whose queued rerun is carried out, as it was before that.
	Restarted func(github.Run)
	// Result returns, as inert Markdown, how a finished run of /rerun-test went. The request comes from the run's title,
	// and holds no tests. After an error, the next sweep asks again.
	Result func(ctx context.Context, run github.Run, request workflows.TestsRequest) (string, error)
}

// Sweep does, each exactly once, what the comments leave to be done:
//
//   - A rerun that met an unfinished run is carried out once that attempt has ended. It is dropped after a push, a close or
//     /cancel-ci, and has been served if the run has a later attempt, whoever started it.
//   - The result of a run of /rerun-test is added to the reply that announced it.
//   - A command whose handler died, or did not start within five minutes, is carried out and answered.
//
// A waiting rerun that is not Running costs two requests, a waiting result one, and so does a command that is answered by a reaction alone
// and not yet Checked. It goes on after an error.
// Only one sweep may run at a time. It restarts runs, so call it before reading them.
func (d Desk) Sweep(ctx context.Context, sweep Sweep) error {
	var errs []error
	replies := repliesIn(sweep.Comments, d.IsOwn)
	for _, r := range replies {
		if r.any() {
			errs = append(errs, d.settle(ctx, r, sweep))
		}
	}
	orders := d.inDoubt(sweep, replies)
	for _, o := range orders[max(0, len(orders)-maxResumed):] {
		errs = append(errs, d.resume(ctx, o))
	}
	return errors.Join(errs...)
}

// inDoubt returns the orders that are not known to be answered, oldest first.
func (d Desk) inDoubt(sweep Sweep, replies []reply) []order {
	var orders []order
	for _, c := range sweep.Comments {
		if !due(c, d.Client.Now()) || !sweep.Open(c.Issue) {
			continue
		}
		o := orderOf(c, d.Config.Commands.Names())
		replied := slices.ContainsFunc(replies, func(r reply) bool { return slices.Contains(r.Answers, o.key) })
		if o.swept = true; len(o.commands) > 0 && (!looksAnswered(c) || !replied && !sweep.Checked(c)) {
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
func (d Desk) resume(ctx context.Context, o order) error {
	if looksAnswered(o.comment) {
		reactions, err := d.Client.Reactions(ctx, o.comment.ID)
		closesIt := func(r github.Reaction) bool { return closes(r) && d.IsOwn(r.User.Login) }
		if err != nil || slices.ContainsFunc(reactions, closesIt) {
			return github.IgnoreNotFound(err)
		}
	}
	return d.serve(ctx, o)
}

// Stage names how far a command has got, or what a reply still owes. It is "" for any other comment. While the stages
// of a pull request's comments and its runs stay as they are, a sweep has nothing new to do there.
func (d Desk) Stage(comment github.Comment) string {
	if replies := repliesIn([]github.Comment{comment}, d.IsOwn); len(replies) > 0 && replies[0].any() {
		stage := fmt.Sprint(replies[0].Reruns, replies[0].Results)
		if !d.Deadline(comment).IsZero() {
			stage += " not found yet"
		}
		return stage
	}
	if !d.hasCommands(comment) {
		return ""
	}
	answered := looksAnswered(comment)
	return fmt.Sprint(comment.UpdatedAt.Unix(), comment.Reactions[succeeded], answered, !answered && due(comment, d.Client.Now()))
}

func (d Desk) hasCommands(comment github.Comment) bool {
	return !comment.Author.Bot && len(parse(comment.Body, d.Config.Commands.Names())) > 0
}

// Overdue reports whether a comment has commands without an answer, which a sweep takes over.
func (d Desk) Overdue(comment github.Comment) bool {
	return !looksAnswered(comment) && due(comment, d.Client.Now()) && d.hasCommands(comment)
}

// Deadline returns when the comment's [Desk.Stage] will change by time alone, or zero. A sweep then takes over a
// command that no handler has answered, and gives up on a run that GitHub has not named.
func (d Desk) Deadline(comment github.Comment) time.Time {
	unnamed := func(o owedResult) bool { return o.Run == 0 }
	var since time.Time
	replies := repliesIn([]github.Comment{comment}, d.IsOwn)
	if len(replies) > 0 && slices.ContainsFunc(replies[0].Results, unnamed) {
		since = comment.CreatedAt
	} else if !looksAnswered(comment) && d.hasCommands(comment) {
		since = comment.UpdatedAt
	}
	if d.Client.Now().Sub(since) > lease {
		return time.Time{}
	}
	return since.Add(lease + time.Second)
}

// Wrote reports whether shardline wrote the comment, without which no state in it counts.
func (d Desk) Wrote(comment github.Comment) bool {
	return d.IsOwn(comment.Author.Login)
}
