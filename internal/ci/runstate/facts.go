package runstate

import (
	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
)

// Facts is what is known of a workflow's newest run.
type Facts struct {
	Run github.Run
	// Pull is nil for the run of a branch.
	Pull   *github.PullRequest
	Limits config.Watch
	// Latest is the run's latest attempt. It may be empty until that has ended.
	Latest Attempt
	// Earlier holds the attempts before it, latest first, for as long as they were lost or stopped at the gate.
	Earlier []Attempt
	// Gate is what the gate or the pause says now. It is asked only if the run might be restarted.
	Gate gate.Decision
	// LabelsOrDraftChanged is set if a person has changed either since the latest attempt began.
	LabelsOrDraftChanged bool
	// ReplacesRun is set by [Plan] if the workflow has an earlier run on this commit, as after a close and reopen.
	ReplacesRun bool
	// FixedBy is the commit of the default branch that fixed a failure which the run shares with that branch.
	FixedBy string

	// The caller sets the rest.

	// Superseded is set if a new commit has been pushed.
	Superseded bool
	// Throttled is set if watch.at-once allows no further re-dispatch now.
	Throttled bool
	// Refused is why GitHub has just refused to restart the run.
	Refused Reason
	// RerunQueued is set while a /rerun-failed-ci waits for the run to end.
	RerunQueued bool
}

// Restarted returns the facts as they stand once a new attempt has been asked for.
func (f Facts) Restarted() Facts {
	next := Facts{Run: f.Run, Pull: f.Pull, Limits: f.Limits}
	next.Run.Attempt++
	next.Run.Status, next.Run.Conclusion = github.Queued, ""
	if f.AtGate() || f.Latest.IsInfraFailure() {
		next.Earlier = f.attempts()
	}
	return next
}

// State is where a run stands.
type State string

// The states of a run.
const (
	Running      State = "running"
	Passed       State = "passed"
	Failed       State = "failed"
	Lost         State = "lost" // to infrastructure failures alone
	RunCancelled State = "cancelled"
	Gated        State = "gated"
	Idle         State = "idle" // skipped, or an optional pipeline that nobody has asked for
	Approval     State = "awaiting_approval"
)

// State returns where the run stands.
func (f Facts) State() State {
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
	case f.Latest.IsInfraFailure():
		return Lost
	case f.Latest.BlamesCode():
		return Failed
	case f.Run.Conclusion == github.Cancelled, f.Latest.Has(Cancelled):
		return RunCancelled
	}
	return Failed
}
