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

// Attempt is an attempt of a pipeline's run that is at the gate, or is about to be started.
type Attempt struct {
	Pipeline string
	RunID    int64
	// Actor started the attempt. If it is empty, the workflow token or an App, the pull request's author counts instead.
	Actor string
}

// Check decides for a pull request that was just read. It makes no request unless all else lets the gate open.
func Check(ctx context.Context, client *github.Client, rules Rules, pull github.PullRequest, attempt Attempt) (Decision, error) {
	facts := Facts{Pull: pull}
	if decision := Decide(rules, facts); !decision.Open() {
		return decision, nil
	}
	if decision, err := NewPause(client, rules.Gate).Check(ctx, pull); err != nil || !decision.Open() {
		return decision, err
	}
	if attempt.Actor == "" || strings.HasSuffix(attempt.Actor, "[bot]") {
		attempt.Actor = pull.Author.Login
	}
	coolDown, err := coolDownOf(ctx, client, rules, attempt.Actor)
	if err == nil && coolDown > 0 {
		facts.Wait, err = waitOf(ctx, client, attempt, coolDown)
	}
	return Decide(rules, facts), err
}

func coolDownOf(ctx context.Context, client *github.Client, rules Rules, login string) (time.Duration, error) {
	usual := usualCoolDown
	if rules.CoolDown != nil {
		usual = rules.CoolDown.Duration
	}
	if usual == 0 {
		return 0, nil
	}
	text, err := client.File(ctx, permissions.Path, "", permissions.MaxSize)
	switch missing := errors.Is(err, github.ErrNotFound); {
	case missing && rules.CoolDown == nil:
		return 0, nil
	case err != nil && !missing:
		return 0, err
	}
	// A damaged file shortens nobody's wait. To fail here would also block the pull request that mends it.
	list, _ := permissions.Parse(text)
	coolDown := list.Of(login).CoolDown(usual)
	if coolDown == 0 {
		return 0, nil
	}
	if writer, err := client.CanWrite(ctx, login); writer || err != nil && !errors.Is(err, github.ErrForbidden) {
		return 0, err
	}
	return coolDown, nil
}

// waitOf looks for another run of the actor's, within the cool-down, that got as far as a runner.
func waitOf(ctx context.Context, client *github.Client, attempt Attempt, coolDown time.Duration) (Wait, error) {
	filter := github.RunFilter{Workflow: workflows.File(attempt.Pipeline), Event: "pull_request", Since: client.Now().Add(-coolDown)}
	read := 0
	for run, err := range client.Runs(ctx, filter) {
		if errors.Is(err, github.ErrNotFound) || read == maxRunsRead {
			break
		} else if err != nil {
			return Wait{}, err
		}
		if run.ID == attempt.RunID || !strings.EqualFold(run.Actor.Login, attempt.Actor) && !strings.EqualFold(run.TriggeringActor.Login, attempt.Actor) {
			continue
		}
		read++
		jobs, err := client.Jobs(ctx, run.ID)
		if err != nil {
			return Wait{}, err
		}
		if slices.ContainsFunc(jobs, heldRunner) {
			return Wait{Login: attempt.Actor, Until: run.CreatedAt.Add(coolDown)}, nil
		}
	}
	return Wait{}, nil
}

func heldRunner(job github.Job) bool {
	_, _, shard := workflows.ShardOf(job.Name)
	return shard && job.Runner != ""
}
