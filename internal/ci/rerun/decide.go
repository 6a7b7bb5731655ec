package rerun

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// maxAttempts is the first attempt and the 50 re-runs that GitHub allows.
const maxAttempts = 51

// Request says what is to be restarted. The zero value asks, as of now, for whatever did not pass.
type Request struct {
	// GatedOnly leaves alone the runs that got past their gate.
	GatedOnly bool
	// At is when it was asked, by GitHub's clock. An attempt that has started since then serves the request.
	At time.Time
	// Resumed is set if an earlier try at this request may have restarted runs.
	Resumed bool
	// Thrifty bounds the requests. An optional pipeline's run that lacked its label ends sooner than one that tested
	// something, so the green runs are read shortest first, and only until one turns out to have passed.
	Thrifty bool
}

func (r Request) servedBy(run github.Run) bool {
	switch {
	case r.At.IsZero() || run.Attempt < 2:
		return false
	case r.Resumed:
		return !run.StartedAt.Before(r.At)
	default:
		return run.Status != github.Completed && run.StartedAt.After(r.At)
	}
}

// Action is what is done with a run.
type Action string

// The actions. Only the first three ask anything of GitHub.
const (
	RerunFailed Action = "rerun-failed"
	RerunAll    Action = "rerun-all"
	Cancel      Action = "cancel"
	Wait        Action = "wait"    // GitHub restarts no run before it has ended
	Paused      Action = "paused"  // it waits for the end of the pause
	Served      Action = "served"  // it has been restarted since the request
	Blocked     Action = "blocked" // it cannot be restarted, or cancelled
	Leave       Action = "leave"   // it needs nothing
)

// Step is the decision about one run.
type Step struct {
	Run    github.Run
	Action Action
	// Reason says in plain sentences why the run is Blocked or Paused, and what to do next. It may hold text from the configuration.
	Reason string
}

// Acts reports whether the step restarts or cancels its run.
func (s Step) Acts() bool {
	return s.Action == RerunFailed || s.Action == RerunAll || s.Action == Cancel
}

// Waits reports whether the run can be restarted only later.
func (s Step) Waits() bool { return s.Action == Wait || s.Action == Paused }

func blocked(run github.Run, reason string) Step {
	return Step{Run: run, Action: Blocked, Reason: reason}
}

// Refusal says why nothing of a pull request can be restarted, and what to do next. It is "" if something can.
func Refusal(pull github.PullRequest) string {
	switch {
	case !pull.MergedAt.IsZero():
		return "The pull request is merged. Open a new one to test further changes."
	case !pull.Open:
		return "The pull request is closed. Reopen it first."
	case pull.Conflicting:
		return "The pull request has conflicts with its base branch, so GitHub does not test it. Resolve them and push."
	}
	return ""
}

// Belongs reports whether an event of this pull request started the run, on whichever commit.
// Another pull request can have the same commit as its head.
func Belongs(run github.Run, pull github.PullRequest) bool {
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	return (run.Event == "pull_request" || run.Event == "pull_request_target") &&
		agree(run.HeadBranch, pull.HeadBranch) && agree(strings.ToLower(run.HeadRepository), strings.ToLower(pull.HeadRepository))
}

// ByCreation orders runs, oldest first.
func ByCreation(a, b github.Run) int {
	return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
}

func byLength(a, b github.Run) int {
	return cmp.Compare(a.UpdatedAt.Sub(a.StartedAt), b.UpdatedAt.Sub(b.StartedAt))
}

// Newest returns the newest run of each workflow, newest first. It supersedes the others. The wake workflow
// tests nothing, and is left out.
func Newest(runs []github.Run) []github.Run {
	var newest []github.Run
	for _, run := range slices.Backward(slices.SortedFunc(slices.Values(runs), ByCreation)) {
		if !workflows.IsWake(run.Path) && !slices.ContainsFunc(newest, func(kept github.Run) bool { return kept.WorkflowID == run.WorkflowID && kept.Path == run.Path }) {
			newest = append(newest, run)
		}
	}
	return newest
}

// facts are what the decision about a run goes by.
type facts struct {
	run github.Run
	// gate is open, and optional false, for a workflow that is not shardline's.
	gate     gate.Decision
	optional bool
	// jobs are read only if [needsJobs] says so.
	jobs []github.Job
}

func needsJobs(request Request, f facts) bool {
	if f.run.Status != github.Completed || !f.gate.Open() || request.servedBy(f.run) {
		return false
	}
	return f.run.Conclusion == github.Success && f.optional || f.run.Conclusion == github.Failure && request.GatedOnly
}

func decide(request Request, f facts) Step {
	step := Step{Run: f.run, Action: Leave}
	switch {
	case f.gate.Quiet:
	case request.servedBy(f.run):
		step.Action = Served
	case f.run.Status != github.Completed:
		step.Action = Wait
	case f.run.Conclusion == github.ActionRequired:
		return blocked(f.run, "It awaits approval. Ask a maintainer to approve it on its page.")
	case f.run.Conclusion == github.StartupFailure:
		return blocked(f.run, "GitHub could not start its workflow. Fix what its page reports, and push.")
	case f.run.Conclusion == github.Skipped, f.run.Conclusion == github.Success && idled(f.jobs):
		step.Action = RerunAll
	case f.run.Unsuccessful() && (!request.GatedOnly || slices.ContainsFunc(f.jobs, failedAtGate)):
		step.Action = RerunFailed
	}
	switch {
	case step.Acts() && !f.gate.Open():
		return blocked(f.run, f.gate.Message())
	case step.Acts() && f.run.Attempt >= maxAttempts:
		return blocked(f.run, fmt.Sprintf("It has had the %d re-runs that GitHub allows. Push a commit to get a new run.", maxAttempts-1))
	}
	return step
}

// idled reports whether an optional pipeline's run is green only because it lacked its label. Any other has a verdict.
func idled(jobs []github.Job) bool {
	_, quietly := gate.Stopped(jobs)
	ran := func(job github.Job) bool { return job.Name != workflows.PlanJob && job.Conclusion != github.Skipped }
	return quietly || len(jobs) > 1 && !slices.ContainsFunc(jobs, ran)
}

var gateWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(^|[^a-z])(gate|labels?)([^a-z]|$)`) })

// failedAtGate goes by names, which are all that a workflow that is not shardline's shows of its gate.
func failedAtGate(job github.Job) bool {
	if job.Conclusion != github.Failure {
		return false
	}
	return job.Name == workflows.PlanJob || gateWords().MatchString(job.Name) || slices.ContainsFunc(job.Steps, func(step github.Step) bool {
		return step.Conclusion == github.Failure && gateWords().MatchString(step.Name)
	})
}
