package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/action"
	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/internal/runner/triage"
	"github.com/shardline/shardline/shards"
)

const teardownLimit = 10 * time.Minute

// stopStep makes sure that the shard's run has ended, and tells the workflow how.
func (a *app) stopStep(ctx context.Context) error {
	state, err := a.job.ShardState(a.job.Input("shard"))
	if err == nil {
		err = state.Stop(ctx)
	}
	if err == nil {
		err = a.job.Output("result", string(state.Result))
	}
	return machine.Fault(err)
}

// teardownStep is a step of its own because a cancel spares a step under always() for five minutes.
func (a *app) teardownStep(ctx context.Context) error {
	state, err := a.job.ShardState(a.job.Input("shard"))
	if err != nil {
		return machine.Fault(err)
	}
	a.tearDown(ctx, state)
	return machine.Fault(state.Save())
}

func (a *app) saveTeardown(host *runner.Host, shard shards.Shard, state *action.ShardState) error {
	own := host.Config.Workflows
	if own.Teardown == "" {
		return nil
	}
	// The step's own variables, with the secrets among them, stay off the disk.
	added := slices.DeleteFunc(slices.Clone(host.Env), func(pair string) bool { return slices.Contains(a.env, pair) })
	state.Teardown = &action.Teardown{
		Text: own.Teardown, Dir: host.Root, Log: scriptLog(host, shard, "teardown"), Env: added, Secrets: own.Secrets,
	}
	return machine.Fault(state.Save())
}

// tearDown runs the tear-down that the state holds, once. A failure is only a warning.
func (a *app) tearDown(ctx context.Context, state *action.ShardState) {
	if state.Teardown == nil {
		return
	}
	if err := a.runTeardown(ctx, *state.Teardown); err != nil {
		a.job.Annotate(action.Warning, "Tear-down failed", err.Error())
	}
	state.Teardown = nil
}

func (a *app) runTeardown(ctx context.Context, teardown action.Teardown) error {
	env, err := a.job.Confine(slices.Concat(a.env, teardown.Env))
	if err != nil {
		return err
	}
	script := action.Script{
		Name: "teardown", Text: teardown.Text, Dir: teardown.Dir, Env: env, Secrets: action.Secrets(a.env, teardown.Secrets),
		Limit: teardownLimit, Log: teardown.Log,
	}
	rules, _ := triage.NewRules(nil, nil) // only a project's patterns can be wrong
	_, failure, err := a.job.Run(ctx, script, rules)
	if failure != nil {
		return errors.New(failure.Reason)
	}
	return err
}
