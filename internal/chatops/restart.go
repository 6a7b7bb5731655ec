package chatops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/rerun"
)

func (t *task) tagAndRerun(ctx context.Context) (err error) {
	tags := t.named(config.TagCommand, config.TagAndRerunCommand)
	mayTag, mayRerun := len(tags) > 0, len(t.named(config.RerunFailedCommand, config.TagAndRerunCommand)) > 0
	if mayTag {
		if mayTag, err = t.allowed(ctx, toTag); err != nil {
			return err
		}
	}
	if mayRerun {
		if mayRerun, err = t.allowed(ctx, toRerun); err != nil {
			return err
		}
	}
	partial := len(tags) > 0 && mayTag != mayRerun && len(t.named(config.TagCommand)) < len(t.named(config.TagCommand, config.TagAndRerunCommand, config.RerunFailedCommand))
	if mayTag && t.pull.Open {
		if err := t.tag(ctx, tags); err != nil {
			return err
		}
		if partial || t.pull.Conflicting {
			t.say("The label was added.")
		}
	}
	if !mayTag && !mayRerun {
		return nil
	}
	if refusal := rerun.Refusal(t.pull); refusal != "" {
		t.say(refusal)
		return nil
	}
	restarted, err := t.restart(ctx, rerun.Request{GatedOnly: !mayRerun, At: t.at, Resumed: t.resumed})
	if partial && restarted && mayRerun {
		t.say("What had failed was re-run.")
	}
	return err
}

// restart reports whether a run has been restarted.
func (t *task) restart(ctx context.Context, request rerun.Request) (bool, error) {
	runs, err := rerun.HeadRuns(ctx, t.Client, t.pull)
	if err != nil {
		return false, err
	}
	switch {
	case len(runs) == 0:
		t.say("There is nothing to re-run: the head commit has no run. Push a commit, or close and reopen the pull request.")
		return false, nil
	case t.resumed && slices.MinFunc(runs, rerun.ByCreation).CreatedAt.After(t.at):
		t.say("Nothing was re-run: a new commit was pushed after the comment, and has runs of its own.")
		return false, nil
	}
	steps, err := rerun.Plan(ctx, t.Client, t.Config, t.pull, runs, request)
	if err != nil {
		return false, err
	}
	if steps, err = rerun.Do(ctx, t.Client, steps); err != nil {
		return false, err
	}
	var restarted bool
	var lines []string
	for _, step := range steps {
		t.Logf("#%d: run %d: %s", t.pull.Number, step.Run.ID, step.Action)
		switch {
		case step.Action == rerun.Leave && !rerun.Unsuccessful(step.Run):
			continue
		case step.Action == rerun.Wait:
			t.owes.Head, t.owes.Reruns = t.pull.HeadSHA, append(t.owes.Reruns, owedRerun{step.Run.ID, step.Run.Attempt, request.GatedOnly})
		case step.Acts() || step.Action == rerun.Served:
			restarted = true
		}
		lines = append(lines, describe(step))
	}
	needsWords := func(s rerun.Step) bool {
		return s.Action == rerun.Wait || s.Action == rerun.Blocked || s.Action == rerun.Leave && rerun.Unsuccessful(s.Run)
	}
	if slices.ContainsFunc(steps, needsWords) {
		t.say(strings.Join(lines, "\n"))
	} else if !restarted {
		t.say("There is nothing to re-run: no run of the head commit has failed.")
	}
	if len(t.owes.Reruns) > 0 {
		t.succeed(t.orElse("The request is queued, and is carried out once when the run ends. A new push drops it.", "If nothing happens then, comment again."))
	}
	t.done = t.done || restarted
	return restarted, nil
}

// describe returns a list item that says what became of a run that is to be restarted.
func describe(step rerun.Step) string {
	words := "was re-run."
	switch {
	case step.Action == rerun.Served:
		words = "has been re-run since the request."
	case step.Action == rerun.Wait:
		words = "is still in progress, and GitHub re-runs nothing before a run has finished."
	case step.Action == rerun.Blocked:
		words = "was not re-run. " + step.Reason
	case step.Action == rerun.Leave && rerun.Unsuccessful(step.Run):
		words = fmt.Sprintf("did not stop for want of the label, and was left alone. To repeat it, comment `/%s`.", config.RerunFailedCommand)
	case step.Action == rerun.Leave:
		words = "ended with nothing to re-run."
	}
	return "- " + link(step.Run) + " " + words
}

func (t *task) cancel(ctx context.Context) error {
	if allowed, err := t.allowed(ctx, toRerun); !allowed {
		return err
	}
	// First, or a sweep could restart what has just been cancelled.
	dropped, err := t.dropQueued(ctx)
	if err != nil {
		return err
	}
	var before time.Time
	if t.resumed {
		before = t.at
	}
	steps, err := rerun.PlanCancel(ctx, t.Client, t.Config, t.pull, before)
	if err != nil {
		return err
	}
	if steps, err = rerun.Do(ctx, t.Client, steps); err != nil {
		return err
	}
	if dropped || slices.ContainsFunc(steps, rerun.Step.Acts) {
		t.done = true
	} else {
		t.say("There is nothing to cancel: every run of the head commit has finished.")
	}
	return nil
}

func (t *task) dropQueued(ctx context.Context) (dropped bool, err error) {
	if err := t.readReplies(ctx); err != nil {
		return false, err
	}
	for i, r := range t.replies {
		if len(r.Reruns) == 0 || t.resumed && r.comment.CreatedAt.After(t.at) {
			continue
		}
		t.replies[i].Reruns, dropped = nil, true
		if err := t.amend(ctx, t.replies[i], "The request was dropped: "+code(t.login)+" cancelled CI."); err != nil {
			return false, err
		}
	}
	return dropped, nil
}
