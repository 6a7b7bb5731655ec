package runstate

import (
	"regexp"
	"slices"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// StoppedAtGate reports whether an attempt with these jobs ended at a closed gate. If it did so quietly, as an optional
// pipeline without its label does, no job has failed, and only a full rerun starts the tests.
func StoppedAtGate(jobs ...github.Job) (stopped, quietly bool) {
	for _, job := range jobs {
		if job.Name == workflows.PlanJob {
			quietly = stepEnded(job, workflows.GateClosedStep, github.Success)
			return quietly || stepEnded(job, workflows.GateClosedStep, github.Failure), quietly
		}
	}
	return false, false
}

func (a Attempt) atGate() bool {
	stopped, _ := StoppedAtGate(a.Jobs...)
	return stopped
}

// AtGate reports whether the latest attempt has ended, at a closed gate.
func (f Facts) AtGate() bool { return f.Run.Status == github.Completed && f.Latest.atGate() }

// probablyAtGate adds a guess from the jobs' names, which are all that a project's own workflow shows of its gate.
// A guess is enough for a person's request, but not for an automatic restart.
func (f Facts) probablyAtGate() bool {
	jobs := f.Latest.Jobs
	if f.Run.Conclusion == github.Success {
		return f.AtGate() || len(jobs) > 1 && !slices.ContainsFunc(jobs, ranAfterPlan)
	}
	return slices.ContainsFunc(jobs, isFailedGateJob)
}

func ranAfterPlan(job github.Job) bool {
	return job.Name != workflows.PlanJob && job.Conclusion != github.Skipped
}

var gateWords = regexp.MustCompile(`(?i)(^|[^a-z])(gate|labels?)([^a-z]|$)`)

func isFailedGateJob(job github.Job) bool {
	failedGateStep := slices.ContainsFunc(job.Steps, func(step github.Step) bool {
		return step.Conclusion == github.Failure && gateWords.MatchString(step.Name)
	})
	return job.Conclusion == github.Failure &&
		(job.Name == workflows.PlanJob || gateWords.MatchString(job.Name) || failedGateStep)
}
