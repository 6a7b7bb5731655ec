package triage

import "strings"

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

// IsMachine reports whether the fleet is at fault. A time limit is not its fault: the code may hang.
func (l Loss) IsMachine() bool { return l != LossNone && l != LossTimeout }
