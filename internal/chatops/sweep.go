package chatops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/rerun"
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
	replies := repliesIn(sweep.Comments, d.account())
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
		if err != nil || slices.ContainsFunc(reactions, func(r github.Reaction) bool { return closes(r) && strings.EqualFold(r.User.Login, d.account()) }) {
			return github.IgnoreNotFound(err)
		}
	}
	return d.serve(ctx, o)
}

func (d Desk) settle(ctx context.Context, r reply, sweep Sweep) error {
	reruns, rerunErr := d.settleReruns(ctx, &r, sweep)
	results, resultErr := d.settleResults(ctx, &r, sweep)
	news := slices.Concat(reruns, results)
	var err error
	if now := d.Client.Now(); len(news) > 0 || now.Sub(r.comment.UpdatedAt) > Lookback/2 {
		d.Logf("#%d: the reply %d is brought up to date.", r.comment.Issue, r.comment.ID)
		r.Renewed = now.Unix()
		err = d.amend(ctx, r, news...)
	}
	return errors.Join(rerunErr, resultErr, err)
}

// settleReruns takes from the reply what is no longer owed, and returns what to say of it.
func (d Desk) settleReruns(ctx context.Context, r *reply, sweep Sweep) ([]string, error) {
	if !slices.ContainsFunc(r.Reruns, func(o owedRerun) bool { return sweep.Running == nil || !sweep.Running(o.Run, o.Attempt) }) {
		return nil, nil
	}
	pull, err := d.Client.PullRequest(ctx, r.comment.Issue)
	if err != nil {
		return nil, err
	}
	reason := rerun.Refusal(pull)
	if pull.HeadSHA != r.Head {
		reason = "A new commit was pushed."
	}
	if reason != "" {
		r.Reruns = nil
		return []string{"The request was dropped. " + reason}, nil
	}
	runs, err := rerun.HeadRuns(ctx, d.Client, pull)
	if err != nil {
		return nil, err
	}
	var lines []string
	var errs []error
	r.Reruns = slices.DeleteFunc(r.Reruns, func(o owedRerun) bool {
		line, err := d.settleRerun(ctx, o, pull, rerun.Newest(runs))
		if errs = append(errs, err); line != "" {
			lines = append(lines, line)
		}
		return line != ""
	})
	if len(lines) > 0 {
		lines = []string{"Since then:\n" + strings.Join(lines, "\n")}
	}
	return lines, errors.Join(errs...)
}

// settleRerun returns "" while the rerun is still owed.
func (d Desk) settleRerun(ctx context.Context, o owedRerun, pull github.PullRequest, newest []github.Run) (string, error) {
	i := slices.IndexFunc(newest, func(run github.Run) bool { return run.ID == o.Run })
	if i < 0 {
		return fmt.Sprintf("- Run %d was superseded, and the request dropped.", o.Run), nil
	}
	if newest[i].Attempt > o.Attempt {
		return describe(rerun.Step{Run: newest[i], Action: rerun.Served}), nil
	}
	steps, err := rerun.Plan(ctx, d.Client, d.Config, pull, newest[i:i+1], rerun.Request{GatedOnly: o.GatedOnly})
	if err != nil {
		return "", err
	}
	if steps, err = rerun.Do(ctx, d.Client, steps); err != nil || steps[0].Waits() {
		return "", err
	}
	return describe(steps[0]), nil
}

func (d Desk) settleResults(ctx context.Context, r *reply, sweep Sweep) ([]string, error) {
	var results []string
	var errs []error
	r.Results = slices.DeleteFunc(r.Results, func(o owedResult) bool {
		result, err := d.result(ctx, o, sweep)
		if errors.Is(err, github.ErrNotFound) && d.Client.Now().Sub(r.comment.CreatedAt) > lease {
			result, err = "The run of these tests cannot be found. Please comment again.", nil
		}
		if err != nil || result == "" {
			errs = append(errs, github.IgnoreNotFound(err))
			return false
		}
		results = append(results, result)
		return true
	})
	return results, errors.Join(errs...)
}

// result returns "" while the run is under way.
func (d Desk) result(ctx context.Context, o owedResult, sweep Sweep) (string, error) {
	run, err := d.findRun(ctx, o)
	if err != nil || run.Status != github.Completed {
		return "", err
	}
	request, _ := workflows.TestsRequestOf(o.Title)
	return sweep.Result(ctx, run, request)
}

func (d Desk) findRun(ctx context.Context, o owedResult) (github.Run, error) {
	if o.Run != 0 {
		return d.Client.Run(ctx, o.Run)
	}
	runs, err := rerun.TestsRuns(ctx, d.Client)
	if i := slices.IndexFunc(runs, func(run github.Run) bool { return run.Title == o.Title }); i >= 0 {
		return runs[i], nil
	}
	return github.Run{}, cmp.Or(err, github.ErrNotFound)
}

// Stage names how far a command has got, or what a reply still owes. It is "" for any other comment. While the stages
// of a pull request's comments and its runs stay as they are, a sweep has nothing new to do there.
func (d Desk) Stage(comment github.Comment) string {
	if replies := repliesIn([]github.Comment{comment}, d.account()); len(replies) > 0 && replies[0].any() {
		return fmt.Sprint(replies[0].Reruns, replies[0].Results)
	}
	if comment.Author.Bot || len(parse(comment.Body, d.Config.Commands.Names())) == 0 {
		return ""
	}
	answered := looksAnswered(comment)
	return fmt.Sprint(comment.UpdatedAt.Unix(), comment.Reactions[succeeded], answered, !answered && due(comment, d.Client.Now()))
}

// Remembers reports whether a reply among the comments owes a rerun of the run's latest attempt.
func (d Desk) Remembers(comments []github.Comment, run github.Run) bool {
	return slices.ContainsFunc(d.owedFor(comments, run), func(o owedRerun) bool { return !o.GatedOnly })
}

// Owes is like [Desk.Remembers], and also counts a rerun that only a label has asked for.
func (d Desk) Owes(comments []github.Comment, run github.Run) bool {
	return len(d.owedFor(comments, run)) > 0
}

func (d Desk) owedFor(comments []github.Comment, run github.Run) (owed []owedRerun) {
	for _, r := range repliesIn(comments, d.account()) {
		owed = append(owed, slices.DeleteFunc(r.Reruns, func(o owedRerun) bool { return o.Run != run.ID || o.Attempt != run.Attempt })...)
	}
	return owed
}

// Wrote reports whether shardline wrote the comment, without which no state in it counts.
func (d Desk) Wrote(comment github.Comment) bool {
	return strings.EqualFold(comment.Author.Login, d.account())
}
