package action

import (
	"context"
	"path/filepath"
	"time"

	"github.com/shardline/shardline/internal/action/job"
	"github.com/shardline/shardline/internal/ci/history"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/internal/text/textfile"
	"github.com/shardline/shardline/internal/workspace"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// historyTimeout limits the wait for the history, since a run can do without it.
const historyTimeout = 2 * time.Minute

// historyStep adds the verdict to the history, and writes that to the results folder for the workflow to upload.
func historyStep(ctx context.Context, w *workspace.Workspace) error {
	cfg, err := w.LoadTestConfig()
	if err != nil {
		return err
	}
	event, err := github.ReadEvent(w.Getenv)
	if err != nil {
		return err
	}
	client, err := w.GitHub(ctx)
	if err != nil {
		return err
	}
	store := history.Store{Client: client, DefaultBranch: event.Repository.DefaultBranch, Config: cfg}
	if !store.Accepts(event.Name, w.Getenv("GITHUB_REF")) {
		w.Logf("Only push and scheduled runs of the default branch write the history.")
		return nil
	}
	dir := w.Job.Input("results")
	text, err := textfile.Read(filepath.Join(dir, workflows.VerdictFile), results.MaxPlanSize)
	if err != nil {
		return err
	}
	verdict, err := shards.ParseVerdict(text)
	if err != nil {
		return err
	}
	runID, err := job.RunID(w.Getenv)
	if err != nil {
		return err
	}
	run := shards.PastRun{ID: runID, Attempt: job.Attempt(w.Getenv), Time: client.Now()}
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	past, err := store.Gather(ctx)
	if err != nil { // a new history would hide the real one; this way only this run's results are lost
		return err
	}
	return history.Write(filepath.Join(dir, history.FileName), past.Fold(run, verdict))
}
