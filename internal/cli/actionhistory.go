package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/ci/history"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/internal/text/textfile"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// historyPatience is how long a job waits for GitHub to give it something that it can do without.
const historyPatience = 2 * time.Minute

func (a *app) historyStore(ctx context.Context, cfg *config.Config) (history.Store, github.Event, error) {
	event, err := github.ReadEvent(a.getenv)
	if err != nil {
		return history.Store{}, event, err
	}
	store := history.Store{DefaultBranch: event.Repository.DefaultBranch, Config: cfg}
	if event.Name == "schedule" && store.DefaultBranch == "" { // schedules run nowhere else
		store.DefaultBranch = strings.TrimPrefix(a.getenv("GITHUB_REF"), "refs/heads/")
	}
	store.Client, err = a.github(ctx)
	return store, event, err
}

// recall fills in what earlier runs have shown, as far as it can be had. It returns a sentence on the history.
func (a *app) recall(ctx context.Context, cfg *config.Config, options *planOptions) string {
	ctx, cancel := context.WithTimeout(ctx, historyPatience)
	defer cancel()
	store, event, err := a.historyStore(ctx, cfg)
	if err == nil && event.PullRequest != nil {
		pipeline, _ := cfg.Pipeline(options.selection.Pipeline) // planning reports a wrong name
		var lookErr error
		if options.failedBefore, lookErr = runstate.FailedBefore(ctx, store.Client, pipeline.Name, *event.PullRequest); lookErr != nil {
			a.logf("The previous commit's failures are not known: %v", lookErr)
		}
	}
	if err == nil {
		options.history, err = store.Latest(ctx)
	}
	if err != nil {
		return fmt.Sprintf("No history, so the plan uses est_time: %v.", err)
	}
	return fmt.Sprintf("Times and recent failures come from %s of the default branch.", format.Count(len(options.history.Runs), "run"))
}

// historyStep folds the verdict into the history, and leaves that beside it for the workflow to upload.
func (a *app) historyStep(ctx context.Context) error {
	cfg, err := a.testConfig()
	if err != nil {
		return err
	}
	store, event, err := a.historyStore(ctx, cfg)
	if err != nil {
		return err
	}
	if !history.Trusts(event.Name) || a.getenv("GITHUB_REF") != "refs/heads/"+store.DefaultBranch {
		a.logf("Only push and scheduled runs of the default branch write the history.")
		return nil
	}
	dir := a.job.Input("results")
	text, err := textfile.Read(filepath.Join(dir, workflows.VerdictFile), results.MaxPlanSize)
	if err != nil {
		return err
	}
	verdict, err := shards.ParseVerdict(text)
	if err != nil {
		return err
	}
	run := shards.PastRun{Time: store.Client.Now()}
	if _, err := fmt.Sscan(a.getenv("GITHUB_RUN_ID")+" "+a.getenv("GITHUB_RUN_ATTEMPT"), &run.ID, &run.Attempt); err != nil {
		return fmt.Errorf("GITHUB_RUN_ID and GITHUB_RUN_ATTEMPT must be numbers: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, historyPatience)
	defer cancel()
	past, err := store.Gather(ctx)
	if err != nil { // to start afresh would hide the real history; only this run's results are lost
		return err
	}
	return history.Write(filepath.Join(dir, history.FileName), past.Fold(run, verdict))
}
