package gate

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/ci/permissions"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

const (
	usualCoolDown = 2 * time.Hour
	// maxRunsRead bounds the requests for a person who has pushed many times to a closed gate.
	maxRunsRead = 8
)

// coolDownOf returns how long a person waits between runs.
func coolDownOf(ctx context.Context, client *github.Client, rules Rules, login string) (time.Duration, error) {
	usual := usualCoolDown
	if rules.CoolDown != nil {
		usual = rules.CoolDown.Duration
	}
	if usual == 0 {
		return 0, nil
	}
	text, err := client.File(ctx, permissions.Path, "", permissions.MaxSize)
	if github.IgnoreNotFound(err) != nil {
		return 0, err
	}
	if err != nil && rules.CoolDown == nil { // neither the file nor a setting asks for one
		return 0, nil
	}
	// A damaged file shortens nobody's wait. To fail here would also block the pull request that fixes it.
	list, _ := permissions.Parse(text)
	coolDown := list.Of(login).CoolDown(usual)
	if coolDown == 0 {
		return 0, nil
	}
	writer, err := client.CanWrite(ctx, login)
	if writer || err != nil && !errors.Is(err, github.ErrForbidden) {
		return 0, err
	}
	return coolDown, nil
}

// checkCoolDown looks for another run of the actor's, within the cool-down, that got as far as a runner.
func checkCoolDown(ctx context.Context, client *github.Client, attempt Attempt, wait time.Duration) (Decision, error) {
	filter := github.RunFilter{
		Workflow: workflows.File(attempt.Pipeline), Event: "pull_request", Since: client.Now().Add(-wait),
	}
	read := 0
	for run, err := range client.Runs(ctx, filter) {
		if read == maxRunsRead {
			break
		}
		if err != nil {
			return Decision{}, github.IgnoreNotFound(err)
		}
		byActor := strings.EqualFold(run.Actor.Login, attempt.Actor) ||
			strings.EqualFold(run.TriggeringActor.Login, attempt.Actor)
		if run.ID == attempt.RunID || !byActor {
			continue
		}
		read++
		jobs, err := client.Jobs(ctx, run.ID)
		if err != nil {
			return Decision{}, err
		}
		if slices.ContainsFunc(jobs, heldRunner) {
			return coolingDown(attempt.Actor, run.CreatedAt.Add(wait)), nil
		}
	}
	return Decision{}, nil
}

func coolingDown(login string, until time.Time) Decision {
	return Decision{
		Cause:  CoolDown,
		Until:  until,
		Reason: login + " has started this pipeline lately, and has a cool-down between runs.",
		Remedy: "Wait until " + until.UTC().Format(time.DateTime) +
			" UTC, or ask someone with write access to re-run it.",
	}
}

func heldRunner(job github.Job) bool {
	_, _, shard := workflows.ShardOf(job.Name)
	return shard && job.Runner != ""
}
