package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/action"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// explainTime is how long a verdict waits for GitHub to say what became of the jobs.
const explainTime = 30 * time.Second

func (a *app) verdictStep(ctx context.Context) error {
	plan, err := results.ReadPlan(a.job.Input("plan"))
	if err != nil {
		return err
	}
	dir := a.job.Input("results")
	verdict, err := a.judgeResults(plan, dir)
	if err != nil {
		return err
	}
	for _, job := range strings.Fields(a.job.Input("required")) {
		if name, result, _ := strings.Cut(job, "="); result != github.Success {
			verdict.AddObjection(fmt.Sprintf("the job %s must succeed, and its result is %q", name, result))
		}
	}
	a.explainNotRun(ctx, plan, verdict)
	a.job.Summarize(action.VerdictSummary(verdict)...)
	if !verdict.Green() {
		a.job.Annotate(action.Error, "Verdict", action.VerdictAnnotation(verdict))
	}
	if err := results.WriteJSON(filepath.Join(dir, workflows.VerdictFile), verdict); err != nil {
		return err
	}
	return a.showVerdict(verdict, verdictOptions{results: dir})
}

// explainNotRun gives each test without a result its reason. Nothing else in the verdict depends on GitHub's API.
func (a *app) explainNotRun(ctx context.Context, plan *shards.Plan, verdict *shards.Verdict) {
	if len(verdict.With(shards.StatusNotRun)) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, explainTime)
	defer cancel()
	attempt, err := a.readOwnRun(ctx, verdict)
	if err != nil {
		a.logf("shardline: cannot tell why tests have no result: %v", err)
		attempt = runstate.Attempt{Verdict: verdict}
	}
	attempt.ExplainNotRun(plan)
}

func (a *app) readOwnRun(ctx context.Context, verdict *shards.Verdict) (runstate.Attempt, error) {
	runID, err := strconv.ParseInt(a.getenv("GITHUB_RUN_ID"), 10, 64)
	if err != nil {
		return runstate.Attempt{}, fmt.Errorf("GITHUB_RUN_ID must be a number: %w", err)
	}
	client, err := a.github(ctx)
	if err != nil {
		return runstate.Attempt{}, err
	}
	return runstate.ReadUnderWay(ctx, client, runID, verdict)
}
