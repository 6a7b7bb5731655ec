package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/github"
)

// Lookback is how far back the comments of a [Snapshot] must reach.
// A reply that waits longer is edited, to stay within it.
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
	// Result returns, as inert Markdown, how a finished run of /rerun-test went.
	// After an error, the next sweep asks again.
	Result func(ctx context.Context, run github.Run) (string, error)
}

// ProcessPending does, each exactly once, what the comments leave to be done:
//
//   - A rerun that met an unfinished run is carried out once that attempt has ended. It is dropped after a push, a
//     close or /cancel-ci, and counts as done if the run has a later attempt, whoever started it.
//   - The result of a run of /rerun-test is added to the reply that announced it.
//   - A command whose handler died, or did not start within five minutes, is carried out and answered.
//
// It goes on after an error.
// Only one sweep may run at a time. It restarts runs, so call it before reading them.
func (repo Repo) ProcessPending(ctx context.Context, snapshot Snapshot) error {
	var errs []error
	replies := repliesIn(snapshot.Comments, repo.IsOwn)
	for _, r := range replies {
		if r.exists() {
			errs = append(errs, repo.processReply(ctx, r, snapshot))
		}
	}
	requests := repo.unanswered(snapshot, replies)
	for _, request := range requests[max(0, len(requests)-maxResumed):] {
		errs = append(errs, repo.resume(ctx, request))
	}
	return errors.Join(errs...)
}

// unanswered returns the requests that are not known to be answered, oldest first.
func (repo Repo) unanswered(snapshot Snapshot, replies []reply) []commandRequest {
	byWord := commandsByWord(repo.Config.Commands.Aliases)
	var requests []commandRequest
	for _, c := range snapshot.Comments {
		if !isDue(c, repo.Client.Now()) || !snapshot.Open(c.Issue) {
			continue
		}
		request := requestOf(c, byWord)
		replied := slices.ContainsFunc(replies, func(r reply) bool { return slices.Contains(r.Answers, request.key) })
		request.fromSweep = true
		if len(request.calls) > 0 && (!seemsAnswered(c) || !replied && !snapshot.Checked(c)) {
			requests = append(requests, request)
		}
	}
	slices.SortFunc(requests, func(a, b commandRequest) int { return cmp.Compare(a.comment.ID, b.comment.ID) })
	return requests
}

// isDue reports whether a comment's own handler has had its turn, and the comment is still recent.
func isDue(c github.Comment, now time.Time) bool {
	if c.Author.Bot || now.Sub(c.UpdatedAt) > Lookback {
		return false
	}
	return c.Reactions[taken] > 0 || now.Sub(c.UpdatedAt) >= lockTimeout && now.Sub(c.CreatedAt) <= Lookback
}

// seemsAnswered goes by the counts of reactions, which come with the listing and include everybody's.
func seemsAnswered(c github.Comment) bool {
	return c.Reactions[taken] > 0 && c.Reactions[succeeded]+c.Reactions[refused] > 0
}

// resume handles a request, unless its final reaction is shardline's own and not somebody else's.
func (repo Repo) resume(ctx context.Context, request commandRequest) error {
	if seemsAnswered(request.comment) {
		reactions, err := repo.Client.Reactions(ctx, request.comment.ID)
		isOwnFinal := func(r github.Reaction) bool { return isFinal(r) && repo.IsOwn(r.User.Login) }
		if err != nil || slices.ContainsFunc(reactions, isOwnFinal) {
			return github.IgnoreNotFound(err)
		}
	}
	return repo.handleRequest(ctx, request)
}

// Progress names how far a command has got, or what is pending in a reply. It is "" for any other comment. While
// that and the runs of a pull request stay as they are, a sweep has nothing new to do there.
func (repo Repo) Progress(comment github.Comment) string {
	if r, _ := replyIn(comment, repo.IsOwn); r.exists() {
		progress := fmt.Sprint(r.Reruns, r.Results)
		if !repo.Deadline(comment).IsZero() {
			progress += " not found yet"
		}
		return progress
	}
	if !repo.hasCommands(comment) {
		return ""
	}
	answered := seemsAnswered(comment)
	overdue := !answered && isDue(comment, repo.Client.Now())
	return fmt.Sprint(comment.UpdatedAt.Unix(), comment.Reactions[succeeded], answered, overdue)
}

func (repo Repo) hasCommands(comment github.Comment) bool {
	return !comment.Author.Bot && len(parse(comment.Body, commandsByWord(repo.Config.Commands.Aliases))) > 0
}

// Overdue reports whether a comment has commands without an answer, which a sweep takes over.
func (repo Repo) Overdue(comment github.Comment) bool {
	return !seemsAnswered(comment) && isDue(comment, repo.Client.Now()) && repo.hasCommands(comment)
}

// Deadline returns when the comment's [Repo.Progress] will change by time alone, or zero. A sweep then takes over a
// command that no handler has answered, and gives up on a run that GitHub has not named.
func (repo Repo) Deadline(comment github.Comment) time.Time {
	unnamed := func(p pendingResult) bool { return p.Run == 0 }
	var since time.Time
	r, _ := replyIn(comment, repo.IsOwn)
	if slices.ContainsFunc(r.Results, unnamed) {
		since = comment.CreatedAt
	} else if !seemsAnswered(comment) && repo.hasCommands(comment) {
		since = comment.UpdatedAt
	}
	if repo.Client.Now().Sub(since) > lockTimeout {
		return time.Time{}
	}
	return since.Add(lockTimeout + time.Second)
}

// Wrote reports whether shardline wrote the comment, without which no state in it counts.
func (repo Repo) Wrote(comment github.Comment) bool {
	return repo.IsOwn(comment.Author.Login)
}
