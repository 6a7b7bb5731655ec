package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/shardline/shardline/internal/actions"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/results"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/shards"
)

const teardownLimit = 10 * time.Minute

// runStep is run --plan, between the project's install and tear-down. A hand-back leaves the job green, so that
// fail-fast spares the other shards. In the recovery wave it fails the job, so that a re-run can reach it.
func (a *app) runStep(ctx context.Context) error {
	options := runOptions{
		planFile: a.job.Input("plan"), shard: a.job.Input("shard"), results: a.job.Input("results"), keepGoing: a.job.Input("keep-going") == "true",
	}
	open, run := a.plannedShard, a.installAndRun
	if a.job.Input("failed") != "" {
		open, run = a.shardWithoutCheckout, a.handBackUnprepared
	}
	host, shard, err := open(ctx, options)
	if err != nil {
		return err
	}
	if pending, err := host.HasPending(shard); err != nil {
		return err
	} else if !pending {
		a.logf("Every test of %s has passed in an earlier attempt.", shard.ID)
		return nil
	}
	err = run(ctx, host, shard)
	fault, handedBack := errors.AsType[*runner.HandedBackError](err)
	if !handedBack {
		return err
	}
	a.job.Summarize(actions.FaultSummary("The runner "+fault.Runner+" is at fault, and handed its tests back", fault.Failure)...)
	if err := a.job.Output("handed-back", "true"); err != nil {
		return err
	}
	if shard.Wave == shards.RecoveryWave {
		return fault
	}
	a.job.Annotate(actions.Warning, "Tests were handed back", fault.Error())
	return nil
}

// shardWithoutCheckout reads nothing of the workspace, which may hold another commit or half of this one.
func (a *app) shardWithoutCheckout(_ context.Context, options runOptions) (*runner.Host, shards.Shard, error) {
	plan, shard, err := readShard(options)
	if err != nil {
		return nil, shard, err
	}
	host, err := a.host(&config.Config{}, plan, options.results, false)
	if err == nil {
		host.Root = options.results
	}
	return host, shard, err
}

// handBackUnprepared blames the machine for a step whose output it cannot see. If the code is at fault after all,
// the recovery wave fails in the same way.
func (a *app) handBackUnprepared(_ context.Context, host *runner.Host, shard shards.Shard) error {
	return host.HandBack(shard, &shards.Failure{Cause: shards.CauseMachine, Kind: "setup", Reason: a.job.Input("failed") + " failed"})
}

func (a *app) installAndRun(ctx context.Context, host *runner.Host, shard shards.Shard) error {
	own := host.Config.Workflows
	host.Env = append(host.Env, actions.ShardEnv(host.Plan, shard, a.job.Input("artifacts"))...)
	defer func() {
		// After a cancel too: the runner's own kill is then the limit.
		if failure, err := a.script(context.WithoutCancel(ctx), host, shard, "teardown", own.Teardown, teardownLimit); err != nil {
			a.job.Annotate(actions.Warning, "Tear-down failed", err.Error())
		} else if failure != nil {
			a.job.Annotate(actions.Warning, "Tear-down failed", failure.Reason)
		}
	}()
	deadline := time.Now().Add(own.InstallLimit())
	failure, err := a.script(ctx, host, shard, "install", own.Install, own.InstallLimit())
	if left := time.Until(deadline); failure.IsMachine() && left > 0 {
		a.logf("The machine or network is at fault; installing again: %s", failure.Reason)
		failure, err = a.script(ctx, host, shard, "install-again", own.Install, left)
	}
	switch {
	case err != nil:
		return err
	case failure.IsMachine():
		return host.HandBack(shard, failure)
	case failure != nil:
		a.job.Annotate(actions.Error, "Install failed", failure.Reason)
		a.job.Summarize(actions.FaultSummary("Install failed", failure)...)
		failure.Reason = "install failed: " + failure.Reason
		return cmp.Or(host.With(shard, func(s *runner.Shard) error { return s.Abandon(failure) }), errRed)
	}
	return a.runShard(ctx, host, shard)
}

// script runs one of the project's own steps. If it succeeds, the host takes on the environment that it leaves.
func (a *app) script(ctx context.Context, host *runner.Host, shard shards.Shard, name, text string, limit time.Duration) (*shards.Failure, error) {
	rules, err := runner.Rules(host.Config)
	if err != nil || text == "" {
		return nil, err
	}
	log := filepath.Join(host.Results, results.Folder(shard.ID, host.Attempt), name+".log")
	env, failure, err := a.job.Run(ctx, actions.Script{Name: name, Text: text, Dir: host.Root, Env: host.Env, Secrets: host.Secrets, Limit: limit, Log: log}, rules)
	if env != nil {
		host.Env = env
	}
	return failure, err
}
