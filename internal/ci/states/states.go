// Package states says what state a pull request's pipelines are in, and what to do next. [Gather] reads the facts,
// [Describe] turns them into plain values, and those are shown as the CI States comment, as text or as JSON.
package states

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// Version is the format of [Pull] as JSON.
const Version = 1

// State is where a run stands.
type State string

// The states of a run.
const (
	Running   State = "running"
	Passed    State = "passed"
	Failed    State = "failed"
	Lost      State = "lost" // to the fleet alone
	Cancelled State = "cancelled"
	Gated     State = "gated"
	Idle      State = "idle" // skipped, or an optional pipeline that nobody has asked for
	Approval  State = "awaiting_approval"
)

// Pull is the state of a pull request's head.
type Pull struct {
	Version   int        `json:"version"`
	Number    int        `json:"number"`
	Commit    string     `json:"commit"`
	Pipelines []Pipeline `json:"pipelines"`
	// Next is set when the pull request itself is in the way.
	Next string `json:"next,omitempty"`
}

// Pipeline is the state of a workflow's newest run. Its name and all text of its failures are untrusted.
type Pipeline struct {
	Name    string `json:"name"`
	State   State  `json:"state"`
	Summary string `json:"summary,omitempty"`
	RunID   int64  `json:"run_id"`
	Attempt int    `json:"attempt"`
	URL     string `json:"url"`

	Failures []Failure `json:"failures,omitempty"`
	// NotRun says why tests have no result, in one line for each reason.
	NotRun []string `json:"not_run,omitempty"`
	// Notes name the flakes and the quarantined tests.
	Notes []string `json:"notes,omitempty"`
	// Redispatched says how each earlier attempt was lost.
	Redispatched []string `json:"redispatched,omitempty"`
	Next         string   `json:"next,omitempty"`
}

// Failure is a test, a job or a registration that makes a run red.
type Failure struct {
	Name      string       `json:"name"`
	Cause     shards.Cause `json:"cause"`
	Reason    string       `json:"reason,omitempty"`
	Lines     []string     `json:"lines,omitempty"`
	Runner    string       `json:"runner,omitempty"`
	Log       string       `json:"log,omitempty"`
	Reproduce string       `json:"reproduce,omitempty"`
}

// Has reports whether any pipeline is in one of the states.
func (p Pull) Has(states ...State) bool {
	return slices.ContainsFunc(p.Pipelines, func(one Pipeline) bool { return slices.Contains(states, one.State) })
}

// Red reports whether anything has ended without passing, or cannot start.
func (p Pull) Red() bool { return p.Has(Failed, Lost, Cancelled, Gated, Approval) }

// Describe returns the state of a pull request whose head has these runs.
func Describe(cfg *config.Config, pull github.PullRequest, runs []Facts) Pull {
	p := Pull{Version: Version, Number: pull.Number, Commit: pull.HeadSHA, Pipelines: []Pipeline{}}
	for _, facts := range runs {
		if facts.Run.Conclusion != github.Skipped || runstate.PipelineOf(facts.Run) != "" {
			p.Pipelines = append(p.Pipelines, facts.Describe(cfg.Watch))
		}
	}
	switch {
	case !pull.Open:
		p.Next = "The pull request is closed, so nothing is started again."
		for i := range p.Pipelines {
			p.Pipelines[i].Next = ""
		}
	case len(runs) == 0 && pull.Conflicting:
		p.Next = "Resolve the conflicts: until then GitHub starts no run."
	case len(runs) == 0:
		p.Next = "No run has started for this commit."
	}
	return p
}

// Describe returns the state of the run.
func (f Facts) Describe(limits config.Watch) Pipeline {
	p := Pipeline{
		Name: cmp.Or(runstate.PipelineOf(f.Run), f.Run.Name, f.Run.Workflow()), State: f.state(),
		RunID: f.Run.ID, Attempt: max(f.Run.Attempt, 1), URL: f.Run.URL,
	}
	if p.State == Failed || p.State == Lost || p.State == Cancelled {
		p.Failures, p.NotRun = failuresOf(f.Run, f.Latest), notRunOf(f.Latest.Verdict)
	}
	if verdict := f.Latest.Verdict; verdict != nil {
		p.Summary, p.Notes = format.Tally(&shards.Verdict{Tests: verdict.Tests, Problems: verdict.Problems}), notesOf(verdict)
	}
	if jobs := f.Latest.Jobs; p.State == Running && len(jobs) > 0 {
		ended := slices.DeleteFunc(slices.Clone(jobs), func(job github.Job) bool { return job.Status != github.Completed })
		p.Summary = fmt.Sprintf("%d of %s so far ended", len(ended), format.Count(len(jobs), "job"))
	}
	for i, earlier := range slices.Backward(f.Earlier[:min(len(f.Earlier), limits.MaxAttempts())]) {
		for _, job := range earlier.FailedJobs() {
			if job.Class.IsFleet() {
				p.Redispatched = append(p.Redispatched, fmt.Sprintf("attempt %d, %s%s: %s", f.Run.Attempt-1-i, job.Name, on(job.Runner), job.Reason))
			}
		}
	}
	p.Next = f.next(p, limits)
	return p
}

func on(runner string) string {
	if runner == "" {
		return ""
	}
	return " on " + runner
}

func (f Facts) state() State {
	switch {
	case f.Run.Conclusion == github.ActionRequired, f.Run.Status == github.ActionRequired:
		return Approval
	case f.Run.Status != github.Completed:
		return Running
	case f.Run.Conclusion == github.Skipped, f.AtGate() && f.Gate.Quiet:
		return Idle
	case f.AtGate():
		return Gated
	case f.Run.Conclusion == github.Success:
		return Passed
	case f.Latest.LostToFleet():
		return Lost
	case f.Latest.BlamesCode():
		return Failed
	case f.Run.Conclusion == github.Cancelled, f.Latest.Has(runstate.Cancelled):
		return Cancelled
	}
	return Failed
}

func (f Facts) next(p Pipeline, limits config.Watch) string {
	const again = "comment /rerun-failed-ci"
	onlyBroken := len(p.Failures) > 0 && !slices.ContainsFunc(p.Failures, func(f Failure) bool { return f.Cause != shards.CauseBroken })
	switch due := f.Due(limits); {
	case f.Held != "":
		return f.Held
	case due == Start:
		return "Nothing: the gate has opened, and the tests are about to be started."
	case due == Redispatch:
		return "Nothing: this is not the code's fault, and it is about to be re-dispatched."
	case f.AtGate() && !f.Gate.Open():
		return f.Gate.Message() + " The tests then start by themselves."
	case f.AtGate():
		return "The gate has stayed closed, although it looks open. The job " + workflows.PlanJob + " says why; then " + again + "."
	case p.State == Approval:
		return "Ask a maintainer to approve the run."
	case p.State == Running && f.Remembered:
		return "Nothing: what fails is run again once the run ends, as was asked."
	case p.State == Lost:
		return "This is not the code's fault, but " + f.capReached(limits) + ". Tell whoever keeps the runners; then " + again + "."
	case p.State == Cancelled:
		return "To go on from where it stopped, " + again + "."
	case f.Run.Conclusion == github.StartupFailure:
		return "The workflow could not start. The run's page says why."
	case onlyBroken:
		return "The default branch fails in the same way. Once it is fixed, update this branch: a rerun would test the old merge."
	case p.State == Failed:
		return "Fix what failed, and push. If you take it for a flake, " + again + "."
	}
	return ""
}
