package rerun

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/ci/history"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// restrain holds back the reruns that the pause forbids, since a partial one does not ask the gate again, and refuses
// those that are certain to fail.
func restrain(ctx context.Context, client *github.Client, cfg *config.Config, pull github.PullRequest, steps []Step) ([]Step, error) {
	pause := sync.OnceValues(func() (gate.Decision, error) { return gate.NewPause(client, cfg.Gate).Check(ctx, pull) })
	var writer int64
	past := sync.OnceValue(func() (h *shards.History) {
		h, writer, _ = history.Store{Client: client, DefaultBranch: pull.BaseBranch, Config: cfg}.Glance(ctx) // no evidence, no refusal
		return h
	})
	// Only a refusal needs the history to be trusted, which saves the usual rerun a request.
	trusted := sync.OnceValue(func() bool {
		run, err := client.Run(ctx, writer)
		return err == nil && history.Trusts(run.Event)
	})
	for i, step := range steps {
		if !step.Acts() {
			continue
		}
		decision, err := pause()
		if err != nil {
			return nil, err
		}
		pipeline, ours := workflows.PipelineOf(step.Run.Path)
		switch {
		case decision.Cause == gate.Paused:
			steps[i] = Step{Run: step.Run, Action: Paused, Reason: decision.Message()}
		case !decision.Open():
			steps[i] = blocked(step.Run, decision.Message())
		case ours && step.Action == RerunFailed && slices.ContainsFunc(past().BreakagesAt(pipeline, step.Run.ID), mended):
			verdict, err := runstate.VerdictOf(ctx, client, step.Run)
			if err != nil {
				return nil, err
			}
			if reason := outdated(past(), pipeline, verdict, step.Run); reason != "" && trusted() {
				steps[i] = blocked(step.Run, reason)
			}
		}
	}
	return steps, nil
}

func mended(b shards.Breakage) bool { return b.FixedBy != nil }

// outdated says why a rerun of a pull request's run is certain to fail, and what to do instead. It is "" unless the
// run's verdict shows a breakage of the default branch that has been mended since.
func outdated(past *shards.History, pipeline string, verdict *shards.Verdict, run github.Run) string {
	if verdict == nil {
		return ""
	}
	for _, result := range verdict.Tests {
		if by, found := past.FixedBy(pipeline, result, run.ID); found {
			return fmt.Sprintf("It failed as the default branch did at the time, which is mended as of %.12s. "+
				"A rerun would test the old merge commit and fail again. Update the branch: merge the base branch into it, or rebase it, and push.", by.Commit)
		}
	}
	return ""
}
