package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/ci/rerun"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

func (repo Repo) processReply(ctx context.Context, r reply, sweep Snapshot) error {
	reruns, rerunErr := repo.processReruns(ctx, &r, sweep)
	results, resultErr := repo.processResults(ctx, &r, sweep)
	news := slices.Concat(reruns, results)
	var err error
	if now := repo.Client.Now(); len(news) > 0 || now.Sub(r.comment.UpdatedAt) > Lookback/2 {
		repo.Logf("#%d: the reply %d is brought up to date.", r.comment.Issue, r.comment.ID)
		r.Renewed = now.Unix()
		err = repo.amend(ctx, r, news...)
	}
	return errors.Join(rerunErr, resultErr, err)
}

// processReruns takes from the reply what is no longer owed, and returns what to say of it.
func (repo Repo) processReruns(ctx context.Context, r *reply, sweep Snapshot) ([]string, error) {
	if !slices.ContainsFunc(r.Reruns, func(o pendingRerun) bool { return sweep.Running == nil || !sweep.Running(o.Run, o.Attempt) }) {
		return nil, nil
	}
	pull, err := repo.Client.PullRequest(ctx, r.comment.Issue)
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
	runs, err := rerun.HeadRuns(ctx, repo.Client, pull)
	if err != nil {
		return nil, err
	}
	var lines []string
	var errs []error
	r.Reruns = slices.DeleteFunc(r.Reruns, func(o pendingRerun) bool {
		line, err := repo.processRerun(ctx, o, pull, rerun.Newest(runs), sweep)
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

// processRerun returns "" while the rerun is still owed.
func (repo Repo) processRerun(
	ctx context.Context, o pendingRerun, pull github.PullRequest, newest []github.Run, sweep Snapshot,
) (string, error) {
	i := slices.IndexFunc(newest, func(run github.Run) bool { return run.ID == o.Run })
	if i < 0 {
		return fmt.Sprintf("- Run %d was superseded, and the request dropped.", o.Run), nil
	}
	if newest[i].Attempt > o.Attempt {
		return describe(rerun.Step{Run: newest[i], Action: rerun.Served}), nil
	}
	steps, err := rerun.Plan(ctx, repo.Client, repo.Config, pull, newest[i:i+1], rerun.Request{GatedOnly: o.GatedOnly})
	if err != nil {
		return "", err
	}
	if steps, err = rerun.Do(ctx, repo.Client, steps); err != nil || steps[0].Waits() {
		return "", err
	}
	if steps[0].Acts() && sweep.Restarted != nil {
		sweep.Restarted(steps[0].Run)
	}
	return describe(steps[0]), nil
}

func (repo Repo) processResults(ctx context.Context, r *reply, sweep Snapshot) ([]string, error) {
	var results []string
	var errs []error
	r.Results = slices.DeleteFunc(r.Results, func(o pendingResult) bool {
		result, err := repo.result(ctx, o, sweep)
		if errors.Is(err, github.ErrNotFound) && repo.Client.Now().Sub(r.comment.CreatedAt) > lease {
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
func (repo Repo) result(ctx context.Context, o pendingResult, sweep Snapshot) (string, error) {
	run, err := repo.findRun(ctx, o)
	if err != nil || run.Status != github.Completed {
		return "", err
	}
	request, _ := workflows.TestsRequestOf(o.Title)
	return sweep.Result(ctx, run, request)
}

func (repo Repo) findRun(ctx context.Context, o pendingResult) (github.Run, error) {
	if o.Run != 0 {
		return repo.Client.Run(ctx, o.Run)
	}
	runs, err := rerun.TestsRuns(ctx, repo.Client)
	if i := slices.IndexFunc(runs, func(run github.Run) bool { return run.Title == o.Title }); i >= 0 {
		return runs[i], nil
	}
	return github.Run{}, cmp.Or(err, github.ErrNotFound)
}

// HasRequestedRerun reports whether a reply among the comments owes a rerun of the run's latest attempt.
func (repo Repo) HasRequestedRerun(comments []github.Comment, run github.Run) bool {
	return slices.ContainsFunc(repo.pendingReruns(comments, run), func(o pendingRerun) bool { return !o.GatedOnly })
}

// HasPendingRerun is like [Repo.HasRequestedRerun], and also counts a rerun that only a label has asked for.
func (repo Repo) HasPendingRerun(comments []github.Comment, run github.Run) bool {
	return len(repo.pendingReruns(comments, run)) > 0
}

func (repo Repo) pendingReruns(comments []github.Comment, run github.Run) (owed []pendingRerun) {
	for _, r := range repliesIn(comments, repo.IsOwn) {
		owed = append(owed, slices.DeleteFunc(r.Reruns, func(o pendingRerun) bool { return o.Run != run.ID || o.Attempt != run.Attempt })...)
	}
	return owed
}
