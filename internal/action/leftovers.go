package action

import (
	"context"
	"errors"

	"github.com/shardline/shardline/internal/action/job"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/summary"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/internal/workspace"
	"github.com/shardline/shardline/shards"
)

// leftoversStep adds the recovery wave to the plan, and sets its matrix as an output.
func leftoversStep(_ context.Context, w *workspace.Workspace) error {
	cfg, err := w.LoadTestConfig()
	if err != nil {
		return err
	}
	plan, err := results.ReadPlan(w.Job.Input("plan"))
	if err != nil {
		return err
	}
	journal, err := results.Read(w.Job.Input("results"), plan)
	if err != nil {
		return err
	}
	journal.Attempt = job.Attempt(w.Getenv)
	plan = plan.WithRecovery(journal)
	w.Logf("The recovery wave has %s.", format.Count(len(plan.Recovery), "shard"))
	if len(plan.Recovery) > 0 {
		w.Job.Summarize(summary.Recovery(plan, shards.Judge(plan, journal).FaultyRunners())...)
	}
	return errors.Join(
		results.WriteJSON(w.Job.Input("plan"), plan),
		outputMatrix(w.Job, "recovery", cfg, plan, shards.RecoveryWave),
	)
}
