package states

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/ci/rerun"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// maxClosedGates ends the starting of a run whose gate stays closed although it looks open from here, as when the
// pull request changes the gate's rules.
const maxClosedGates = 3

// Facts is what is known of a workflow's newest run.
type Facts struct {
	Run github.Run
	// Latest is the run's latest attempt. Gather leaves it empty until that has ended.
	Latest runstate.Attempt
	// Earlier holds the attempts before it, latest first, back to the first that neither the fleet nor the gate ended.
	Earlier []runstate.Attempt
	// Gate is what the gate would say now. It is asked only if the run might be started again.
	Gate gate.Decision
	// Woken is set if a person has changed the labels or the draft state since the latest attempt began.
	Woken bool
	// Remembered is set while a /rerun-failed-ci waits for the run to end.
	Remembered bool
	// Held says why a re-dispatch that is due is not made now.
	Held string
	// Paused is set if it is held only until the pause ends.
	Paused bool
}

// Shown reports whether a run's workflow is one that has a state.
func Shown(cfg *config.Config, run github.Run) bool {
	return !workflows.IsWake(run.Path) && !shards.Globs(cfg.Watch.Ignore).Match(run.Workflow())
}

// GatherAll reads the facts of the newest of a pull request's [rerun.HeadRuns], the pipelines' first.
func GatherAll(ctx context.Context, client *github.Client, cfg *config.Config, pull github.PullRequest, runs []github.Run) ([]Facts, error) {
	place := func(run github.Run) string {
		_, isPipeline := workflows.PipelineOf(run.Path)
		return fmt.Sprint(!isPipeline, cfg.Pipelines[runstate.PipelineOf(run)].Optional, run.Path)
	}
	newest := slices.DeleteFunc(rerun.Newest(runs), func(run github.Run) bool { return !Shown(cfg, run) })
	slices.SortFunc(newest, func(a, b github.Run) int { return strings.Compare(place(a), place(b)) })
	var all []Facts
	for _, run := range newest {
		facts, err := Gather(ctx, client, cfg, &pull, run)
		if err != nil {
			return nil, err
		}
		facts.Woken = slices.ContainsFunc(runs, func(wake github.Run) bool { return workflows.IsWake(wake.Path) && wake.CreatedAt.After(run.StartedAt) })
		all = append(all, facts)
	}
	return all, nil
}

// Gather reads the facts of a run. pull is nil for the run of a branch.
func Gather(ctx context.Context, client *github.Client, cfg *config.Config, pull *github.PullRequest, run github.Run) (f Facts, err error) {
	f.Run = run
	pipeline, isPipeline := workflows.PipelineOf(run.Path)
	switch {
	case run.Unsuccessful():
		f.Latest, err = runstate.Read(ctx, client, run, run.Attempt)
	case run.Conclusion == github.Success && isPipeline:
		if f.Latest.Verdict, err = runstate.VerdictOf(ctx, client, run); err == nil && f.Latest.Verdict == nil {
			f.Latest.Jobs, err = client.Jobs(ctx, run.ID) // an optional pipeline is green at a closed gate too
		}
	}
	read, depth := runstate.Skim, max(cfg.Watch.MaxAttempts(), maxClosedGates)
	if f.AtGate() || f.Latest.LostToFleet() { // the caps count them
		read, depth = runstate.Read, maxRedispatches+maxClosedGates
	}
	for n := run.Attempt - 1; err == nil && n >= 1 && len(f.Earlier) < depth; n-- {
		var earlier runstate.Attempt
		if earlier, err = read(ctx, client, run, n); !lost(earlier) && !gated(earlier) {
			break
		}
		f.Earlier = append(f.Earlier, earlier)
	}
	if err != nil || pull == nil || !f.AtGate() {
		return f, err
	}
	if _, known := cfg.Pipelines[pipeline]; !known { // without its rules, a gate would look open
		f.Gate = gate.Decision{Cause: "unknown", Reason: "The configuration at hand lacks this pipeline.", Remedy: "The job " + workflows.PlanJob + " says how to open the gate."}
		return f, nil
	}
	f.Gate, err = gate.Check(ctx, client, gate.RulesOf(cfg, pipeline), *pull, gate.Attempt{Pipeline: pipeline, RunID: run.ID})
	return f, err
}

// lost also takes an attempt of which nothing is known for a lost one, so that the cap holds.
func lost(a runstate.Attempt) bool { return len(a.Jobs) == 0 || a.LostToFleet() }

func gated(a runstate.Attempt) bool {
	stopped, _ := gate.Stopped(a.Jobs)
	return stopped
}

// AtGate reports whether the latest attempt has ended, at a closed gate.
func (f Facts) AtGate() bool { return f.Run.Status == github.Completed && gated(f.Latest) }

// inARow counts the latest attempt and those just before it that ended alike.
func (f Facts) inARow(alike func(runstate.Attempt) bool) int {
	if other := slices.IndexFunc(f.Earlier, func(a runstate.Attempt) bool { return !alike(a) }); other >= 0 {
		return 1 + other
	}
	return 1 + len(f.Earlier)
}

// Action is what a run needs, and no person has to do.
type Action int

// The actions.
const (
	Nothing    Action = iota
	Redispatch        // the fleet lost the attempt
	Start             // the gate has opened
)

// Due returns what to do for the run, given that its commit is still wanted.
func (f Facts) Due(limits config.Watch) Action {
	switch {
	case f.Run.Status != github.Completed:
		return Nothing
	case f.AtGate() && f.Gate.Open() && f.Run.Event == "pull_request" && (f.Woken || f.inARow(gated) < maxClosedGates):
		return Start
	case f.Latest.LostToFleet() && !f.atAttemptsCap(limits) && !f.atRedispatchCap():
		return Redispatch
	}
	return Nothing
}

// Restarted returns the facts as they stand once a new attempt has been asked for.
func (f Facts) Restarted() Facts {
	next := Facts{Run: f.Run}
	next.Run.Attempt, next.Run.Status, next.Run.Conclusion = f.Run.Attempt+1, github.Queued, ""
	if f.AtGate() || f.Latest.LostToFleet() {
		next.Earlier = f.attempts()
	}
	return next
}
