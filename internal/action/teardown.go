package action

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/action/job"
	"github.com/shardline/shardline/internal/runner/triage"
	"github.com/shardline/shardline/internal/workspace"
)

const teardownLimit = 10 * time.Minute

// savedTeardown is the project's tear-down, saved so that it does not depend on what the tests leave of the checkout.
type savedTeardown struct {
	Text, Dir, Log string
	// Env is what the shard and its install added to the step's own variables.
	Env []string
	// Secrets are the names of the variables to mask.
	Secrets []string
}

// teardownStep is a step of its own because a step under always() may run for five minutes after a cancel.
func teardownStep(ctx context.Context, w *workspace.Workspace) error {
	state, err := loadShardState(w)
	if err != nil {
		return err
	}
	tearDown(ctx, w, state)
	return state.save()
}

func (r *shardRun) saveTeardown() error {
	settings := r.host.Config.Workflows
	if settings.Teardown == "" {
		return nil
	}
	// The step's own variables are not written to disk, since the secrets are among them.
	added := slices.DeleteFunc(slices.Clone(r.host.Env), func(pair string) bool { return slices.Contains(r.Env, pair) })
	r.state.Teardown = &savedTeardown{
		Text: settings.Teardown, Dir: r.host.Root, Log: r.scriptLog("teardown"), Env: added, Secrets: settings.Secrets,
	}
	return r.state.save()
}

// tearDown runs the tear-down that the state holds, once. A failure is only a warning.
func tearDown(ctx context.Context, w *workspace.Workspace, state *shardState) {
	if state.Teardown == nil {
		return
	}
	if err := state.Teardown.run(ctx, w); err != nil {
		w.Job.Annotate(job.Warning, "Tear-down failed", err.Error())
	}
	state.Teardown = nil
}

func (t *savedTeardown) run(ctx context.Context, w *workspace.Workspace) error {
	env, err := w.Job.Confine(slices.Concat(w.Env, t.Env))
	if err != nil {
		return err
	}
	teardown := script{
		name:    "teardown",
		text:    t.Text,
		dir:     t.Dir,
		env:     env,
		secrets: job.Secrets(w.Env, t.Secrets),
		limit:   teardownLimit,
		logFile: t.Log,
	}
	rules, _ := triage.NewRules(nil, nil) // only a project's patterns can be wrong
	_, failure, err := teardown.run(ctx, w.Job, rules)
	if failure != nil {
		return errors.New(failure.Reason)
	}
	return err
}
