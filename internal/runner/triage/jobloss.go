package triage

import (
	"fmt"
	"slices"
	"strings"
)

// Loss is a way in which a job ends without its steps being to blame, or without their finishing.
type Loss string

// The losses that GitHub reports in a job's annotations.
const (
	LossNone     Loss = ""
	LossRunner   Loss = "the runner was lost"
	LossShutdown Loss = "the runner was shut down"
	LossNoRunner Loss = "no runner picked the job up"
	LossTimeout  Loss = "the job ran past its time limit"
)

const (
	runnerLost     = "lost communication with the server"
	runnerStopped  = "The runner has received a shutdown signal"
	jobNotPickedUp = "was not acquired by Runner"
)

// JobLoss recognises a loss in the text of a job's annotation.
func JobLoss(annotation string) Loss {
	has := func(fragment string) bool { return strings.Contains(annotation, fragment) }
	switch {
	case has(runnerLost):
		return LossRunner
	case has(runnerStopped):
		return LossShutdown
	case has(jobNotPickedUp), has("while awaiting a runner"): // worded as a time limit, so it comes first
		return LossNoRunner
	case has("has exceeded the maximum execution time of"), has("has timed out after"):
		return LossTimeout
	}
	return LossNone
}

var (
	// wrongWorkflow is what the runner and the checkout say of a job that no other attempt could set up.
	wrongWorkflow = newPattern(`Unable to resolve action|Can't find 'action\.yml'|not allowed to be used|` +
		`without a job container are forbidden|couldn't find remote ref|not our ref`)
	actionDownload = newPattern(`Failed to download (?:action|archive)|Failed to resolve action download info`)
)

// killedStatus is that of a process that got SIGKILL.
const killedStatus = 137

// JobEnd is what the annotations of GitHub, the runner and a container hook say of a job's end. A step that is allowed
// to fail leaves annotations too, and GitHub lists them in no stated order.
type JobEnd struct {
	// Loss is never [LossTimeout], which may stand beside another loss.
	Loss      Loss
	TimeLimit bool
	// Cancel says who or what cancelled the run.
	Cancel string
	// WrongWorkflow says which action or commit does not exist, or is not allowed.
	WrongWorkflow string
	// ActionDownload is set if the runner could not fetch an action.
	ActionDownload bool
	// Hook is set if a step failed under a container hook, as on Kubernetes.
	Hook bool

	statuses, podStatuses []int
	podUnreachable        bool
}

// ReadJobEnd reads the messages of a job's annotations.
func ReadJobEnd(annotations []string) (e JobEnd) {
	for _, text := range annotations {
		var status int
		_, noStatus := fmt.Sscanf(text, "Process completed with exit code %d", &status)
		loss := JobLoss(text)
		switch {
		case noStatus == nil:
			e.statuses = append(e.statuses, status)
		case loss == LossTimeout:
			e.TimeLimit = true
		case loss != LossNone:
			e.Loss = loss
		case isCancel(text):
			e.Cancel = text
		case wrongWorkflow.matches(text):
			e.WrongWorkflow = text
		case actionDownload.matches(text):
			e.ActionDownload = true
		default:
			e.readHook(text)
		}
	}
	return e
}

func isCancel(text string) bool {
	return strings.Contains(text, " was canceled by ") || strings.Contains(text, " was cancelled by ") ||
		strings.HasPrefix(text, "Canceling since a higher priority")
}

// Statuses returns the exit statuses of the commands that failed. A hook itself always exits with 1, and quotes the
// command's status in its message.
func (e JobEnd) Statuses() []int {
	if e.Hook {
		return e.podStatuses
	}
	return e.statuses
}

// ExitedByItself reports whether a command failed without a signal. A runner that shuts down sends SIGINT, SIGTERM
// and SIGKILL.
func (e JobEnd) ExitedByItself() bool {
	signals := []int{130, 143, killedStatus}
	return slices.ContainsFunc(e.Statuses(), func(status int) bool { return !slices.Contains(signals, status) })
}

// Killed reports whether a command was killed, or its pod went away.
func (e JobEnd) Killed() bool {
	return slices.Contains(e.Statuses(), killedStatus) || e.Hook && e.podUnreachable
}
