// Package runstate reads what became of one attempt of a workflow run: its verdict, and why each of its jobs failed.
package runstate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/gate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/triage"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// Class says why a job did not succeed.
type Class string

// The classes of failed jobs.
const (
	LostRunner    Class = "lost_runner"
	NeverPickedUp Class = "never_picked_up"
	MachineFault  Class = "machine_fault"
	Collateral    Class = "collateral" // cancelled beside a failed job, or the verdict that reports one
	Cancelled     Class = "cancelled"  // by a person, a command or a newer run
	CodeFailure   Class = "code"       // also any failure of unknown cause
	ClosedGate    Class = "closed_gate"
)

// IsFleet reports whether the runners are at fault, so that another attempt may end otherwise.
func (c Class) IsFleet() bool { return c == LostRunner || c == NeverPickedUp || c == MachineFault }

// Attempt is what is known of one attempt of a run.
type Attempt struct {
	Jobs []github.Job
	// Annotations are by [github.Job.ID].
	Annotations map[int64][]github.Annotation
	// Containers says, by job, why its container did not start.
	Containers map[int64]*shards.Failure
	// Verdict is this very attempt's, or nil.
	Verdict *shards.Verdict
}

// FailedJob is a job that failed, timed out or was cancelled.
type FailedJob struct {
	github.Job
	Class Class
	// Reason is one line, which may hold untrusted text.
	Reason string
}

// FailedJobs gives each failed job its class. Without evidence against the fleet, a failure is the code's.
func (a Attempt) FailedJobs() []FailedJob {
	var failed []FailedJob
	for _, job := range a.Jobs {
		if job.Unsuccessful() {
			class, reason := a.classify(job)
			failed = append(failed, FailedJob{job, class, reason})
		}
	}
	caused := slices.ContainsFunc(failed, func(j FailedJob) bool { return j.Class != Collateral })
	stopped := slices.ContainsFunc(failed, func(j FailedJob) bool { return j.Conclusion == github.Cancelled })
	for i, job := range failed {
		switch {
		case caused:
		case job.Conclusion == github.Cancelled:
			failed[i].Class, failed[i].Reason = Cancelled, "it was cancelled"
		case !stopped:
			failed[i].Class, failed[i].Reason = CodeFailure, "the verdict is red"
		}
	}
	return failed
}

// Has reports whether any job failed with that class.
func (a Attempt) Has(class Class) bool {
	return slices.ContainsFunc(a.FailedJobs(), func(j FailedJob) bool { return j.Class == class })
}

// BlamesCode reports whether a job or the verdict shows a failure that no other machine would mend.
func (a Attempt) BlamesCode() bool {
	return a.Has(CodeFailure) || a.Verdict != nil && (len(a.Verdict.Problems) > 0 || slices.ContainsFunc(a.Verdict.Tests, a.failedNow))
}

// failedNow passes over a failure that only earlier attempts had: a person has asked for another try, which it is still owed.
func (a Attempt) failedNow(result shards.Result) bool {
	latest := 0
	for _, try := range result.Tries {
		if try.Outcome.Failed() && !try.Failure.IsMachine() {
			latest = max(latest, try.Attempt)
		}
	}
	return result.CodeFailed() && (latest == 0 || !slices.ContainsFunc(a.Jobs, func(job github.Job) bool { return job.Attempt > latest }))
}

// LostToFleet reports whether the attempt's only failures are lost runners, jobs never picked up and machine faults.
func (a Attempt) LostToFleet() bool {
	failed := slices.DeleteFunc(a.FailedJobs(), func(j FailedJob) bool { return j.Class == Collateral })
	return len(failed) > 0 && !a.BlamesCode() && !slices.ContainsFunc(failed, func(j FailedJob) bool { return !j.Class.IsFleet() })
}

// classify judges a job by itself. Collateral is what remains, until the other jobs are known.
func (a Attempt) classify(job github.Job) (Class, string) {
	if stopped, _ := gate.Stopped([]github.Job{job}); stopped {
		return ClosedGate, "the gate is closed"
	}
	said := endingOf(a.Annotations[job.ID])
	fault := a.machineFault(job, said.exitCode)
	switch {
	case said.cancel != "" && !said.exitedByItself():
		return Cancelled, said.cancel
	case fault != "" && job.Conclusion == github.Failure:
		return MachineFault, fault
	case said.loss == triage.LossTimeout, job.Conclusion == github.TimedOut:
		return CodeFailure, string(triage.LossTimeout)
	case said.loss == triage.LossNoRunner && !said.exitedByItself():
		return NeverPickedUp, string(said.loss)
	case said.loss.IsMachine() && !said.exitedByItself():
		return LostRunner, string(said.loss)
	case job.Conclusion == github.Cancelled:
		return Collateral, "it was cancelled beside a failed job"
	case isVerdict(job.Name):
		return Collateral, "it reports the other jobs' failures"
	}
	if step := failedStep(job); step != "" {
		return CodeFailure, fmt.Sprintf("the step %q failed", step)
	}
	return CodeFailure, "it failed"
}

// machineFault returns the evidence that a job's machine was at fault, or "".
func (a Attempt) machineFault(job github.Job, exitCode int) string {
	const handedBackStatus = 3
	_, shard, isShard := workflows.ShardOf(job.Name)
	step := failedStep(job)
	innocent := fmt.Sprintf("the step %q, which runs no code under test, failed", step)
	switch {
	case a.Containers[job.ID].IsMachine():
		return "its container did not start: " + a.Containers[job.ID].Reason
	case workflows.IsDownloadStep(step) && (isShard || job.Name == workflows.LeftoversJob || workflows.IsVerdictJob(job.Name)):
		return innocent
	case !isShard:
		return ""
	}
	if a.Verdict != nil {
		for _, result := range a.Verdict.Tests {
			for _, try := range result.Tries {
				if try.Shard == shard && try.Attempt == job.Attempt && try.Outcome == shards.OutcomeHandedBack && try.Failure != nil {
					return "its tests were handed back: " + try.Failure.Reason
				}
			}
		}
	}
	switch {
	case HandedBack(job), exitCode == handedBackStatus && (step == "" || step == workflows.RunStep):
		return "its tests were handed back"
	case step == "Set up job", step != "" && stepSucceeded(job, workflows.RunStep):
		return innocent
	}
	return ""
}

// HandedBack reports whether a shard's job gave up its tests because of its machine. Outside the recovery wave
// such a job succeeds.
func HandedBack(job github.Job) bool { return stepSucceeded(job, workflows.HandedBackStep) }

func stepSucceeded(job github.Job, name string) bool {
	return slices.ContainsFunc(job.Steps, func(s github.Step) bool { return s.Name == name && s.Conclusion == github.Success })
}

func failedStep(job github.Job) string {
	for _, step := range job.Steps {
		if step.Conclusion == github.Failure {
			return step.Name
		}
	}
	return ""
}

// isVerdict also knows the job that sums up a project's own workflow, such as SGLang's pr-test-finish.
func isVerdict(job string) bool {
	_, _, isShard := workflows.ShardOf(job)
	lastWord := strings.ToLower(job[strings.LastIndexAny(job, " -_")+1:])
	return !isShard && (workflows.IsVerdictJob(job) || lastWord == "verdict" || lastWord == "finish")
}

// ending is what a job's annotations say of its end.
type ending struct {
	loss     triage.Loss
	cancel   string
	exitCode int
}

func endingOf(annotations []github.Annotation) (e ending) {
	for _, annotation := range annotations {
		if strings.HasPrefix(annotation.Title, workflows.AnnotationMark) {
			continue
		}
		text := annotation.Message
		if loss := triage.JobLoss(text); loss != triage.LossNone && e.loss != triage.LossTimeout {
			e.loss = loss
		}
		if strings.Contains(strings.Replace(text, "cancelled", "canceled", 1), " was canceled by ") || strings.HasPrefix(text, "Canceling since a higher priority") {
			e.cancel = text
		}
		if !e.exitedByItself() {
			_, _ = fmt.Sscanf(text, "Process completed with exit code %d", &e.exitCode) // other annotations leave it as it is
		}
	}
	return e
}

// exitedByItself is true if a step failed while its runner was well. The words of a loss are then a test's own
// output, or came too late to matter. A runner that shuts down ends its step with SIGINT, SIGKILL or SIGTERM.
func (e ending) exitedByItself() bool { return !slices.Contains([]int{0, 130, 137, 143}, e.exitCode) }
