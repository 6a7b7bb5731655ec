package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/shardline/shardline/internal/action"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/shards"
)

// runStep is run --plan, after the project's install. It leaves its result for the steps stop and teardown.
func (a *app) runStep(ctx context.Context) error {
	// After a cancel in a container nobody reads the log, and the journal must still be finished.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	state, err := a.job.ShardState(a.job.Input("shard"))
	if err != nil {
		return machine.Fault(err)
	}
	end, err := state.Begin()
	defer end()
	if err != nil {
		return machine.Fault(err)
	}
	err = a.runShardOfJob(ctx, state)
	if a.job.Input("separate-teardown") != "true" {
		a.tearDown(context.WithoutCancel(ctx), state)
	}
	return cmp.Or(err, machine.Fault(state.Save()))
}

func (a *app) runShardOfJob(ctx context.Context, state *action.ShardState) error {
	options := runOptions{
		planFile: a.job.Input("plan"), shard: a.job.Input("shard"), results: a.job.Input("results"),
		keepGoing: a.job.Input("keep-going") == "true",
	}
	open := a.plannedShard
	if a.job.Input("failed") != "" {
		open = a.shardWithoutCheckout
	}
	host, shard, err := open(ctx, options)
	if err != nil {
		state.Result = resultOf(ctx, err)
		return err
	}
	pending, err := host.HasPending(shard)
	if err != nil || !pending {
		state.Result = resultOf(ctx, err)
		if err == nil {
			a.logf("Every test of %s has passed in an earlier attempt.", shard.ID)
		}
		return err
	}

	running, closeSync := a.startSync(ctx, host, shard)
	err = a.installAndRun(running, host, shard, state)
	state.Result = resultOf(running, err)
	closeSync(state.Result == action.ResultFailed)

	if fault, handedBack := errors.AsType[*runner.HandedBackError](err); handedBack {
		return a.reportHandBack(shard, fault)
	}
	if state.Result == action.ResultStopped {
		const why = "Another shard has failed, so the rest of this one waits for a re-run. The verdict names the failure."
		a.job.Annotate(action.Notice, "Stopped", why)
		return errRed
	}
	return err
}

func resultOf(ctx context.Context, err error) action.Result {
	_, handedBack := errors.AsType[*runner.HandedBackError](err)
	interrupted := errors.Is(err, context.Canceled)
	switch {
	case err == nil:
		return action.ResultPassed
	case handedBack:
		return action.ResultHandedBack
	case interrupted && errors.Is(context.Cause(ctx), action.ErrStopped):
		return action.ResultStopped
	case interrupted, machine.IsFault(err):
		return ""
	}
	return action.ResultFailed
}

// startSync connects the shard with the others where the workflow allows it. No trouble with that fails the shard.
func (a *app) startSync(ctx context.Context, host *runner.Host, shard shards.Shard) (context.Context, func(failed bool)) {
	warn := func(err error) {
		if err != nil && ctx.Err() == nil {
			a.logf("The artifact service failed, so other shards may not be stopped, nor progress kept: %v", err)
		}
	}
	service, err := a.job.ArtifactService()
	if service == nil {
		warn(err)
		return ctx, func(bool) {}
	}
	sync := &action.Sync{
		Service: service, Shard: shard.ID, Attempt: host.Attempt, KeepGoing: host.KeepsGoing(),
		Journal: results.JournalPath(host.Results, shard.ID, host.Attempt),
	}
	return sync.Start(ctx), func(failed bool) { warn(sync.Close(ctx, failed)) }
}

// reportHandBack leaves the job green, since a re-run of it would repeat every later job too.
// In the recovery wave it fails the job, so that a re-run can reach it.
func (a *app) reportHandBack(shard shards.Shard, fault *runner.HandedBackError) error {
	headline := "The runner " + fault.Runner + " is at fault, and handed its tests back"
	a.job.Summarize(action.FaultSummary(headline, fault.Failure)...)
	if err := a.job.Output("handed-back", "true"); err != nil {
		return err
	}
	if shard.Wave == shards.RecoveryWave {
		return machine.Fault(fault)
	}
	a.job.Annotate(action.Warning, "Tests were handed back", fault.Error())
	return nil
}

// shardWithoutCheckout reads nothing of the workspace, which may hold another commit or half of this one.
func (a *app) shardWithoutCheckout(_ context.Context, options runOptions) (*runner.Host, shards.Shard, error) {
	plan, shard, err := readShard(options)
	if err != nil {
		return nil, shard, err
	}
	cfg := &config.Config{Workflows: config.Workflows{MachineVariable: a.job.Input("machine-variable")}}
	host, err := a.host(cfg, plan, options.results, options.keepGoing)
	if err == nil {
		host.Root = options.results
	}
	return host, shard, err
}

func (a *app) installAndRun(ctx context.Context, host *runner.Host, shard shards.Shard, state *action.ShardState) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// The output of an earlier step is out of sight. If the code is at fault after all, the recovery wave fails alike.
	if step := a.job.Input("failed"); step != "" {
		return host.HandBack(shard, &shards.Failure{Cause: shards.CauseMachine, Kind: "setup", Reason: step + " failed"})
	}
	host.Env = append(host.Env, action.ShardEnv(host.Plan, shard, a.job.Input("artifacts"))...)
	if err := a.saveTeardown(host, shard, state); err != nil {
		return err
	}
	failure, err := a.install(ctx, host, shard)
	switch {
	case err != nil:
		return err
	case failure.IsMachine():
		return host.HandBack(shard, failure)
	case failure != nil:
		a.job.Annotate(action.Error, "Install failed", failure.Reason)
		a.job.Summarize(action.FaultSummary("Install failed", failure)...)
		failure.Reason = "install failed: " + failure.Reason
		return cmp.Or(host.With(shard, func(s *runner.Shard) error { return s.Abandon(failure) }), errRed)
	}
	if err := a.saveTeardown(host, shard, state); err != nil { // now with what install has exported
		return err
	}
	return a.runShard(ctx, host, shard)
}

// install runs the project's install, twice if the machine is at fault. The host takes on the environment that it leaves.
func (a *app) install(ctx context.Context, host *runner.Host, shard shards.Shard) (*shards.Failure, error) {
	own := host.Config.Workflows
	rules, err := runner.Rules(host.Config)
	if err != nil || own.Install == "" {
		return nil, err
	}
	try := func(name string, limit time.Duration) (*shards.Failure, error) {
		script := action.Script{
			Name: name, Text: own.Install, Dir: host.Root, Env: host.Env, Secrets: host.Secrets,
			Limit: limit, Log: scriptLog(host, shard, name),
		}
		env, failure, err := a.job.Run(ctx, script, rules)
		if env != nil {
			host.Env = env
		}
		return failure, err
	}
	deadline := time.Now().Add(own.InstallLimit())
	failure, err := try("install", own.InstallLimit())
	if left := time.Until(deadline); failure.IsMachine() && left > 0 {
		a.logf("The machine or network is at fault; installing again: %s", failure.Reason)
		return try("install-again", left)
	}
	return failure, err
}

func scriptLog(host *runner.Host, shard shards.Shard, name string) string {
	return filepath.Join(host.Results, results.Folder(shard.ID, host.Attempt), name+".log")
}
