package workflows

import (
	"strings"
)

// The names of the steps that tell a reader of the jobs API what happened.
const (
	// GateClosedStep, of the plan job, is skipped unless the gate was closed. Then it fails, and "re-run failed jobs"
	// asks the gate again. In an optional pipeline without its label it succeeds, and only a full re-run does.
	GateClosedStep = "The gate is closed"
	// RunStep, of a shard's job, installs the project and runs the tests.
	RunStep = "Run the shard"
	// HandedBackStep, of a shard's job, is skipped unless the machine was at fault and tests were handed back.
	HandedBackStep = "Tests were handed back"
	// StopStep, of a shard's job, always follows [RunStep]. It runs no code of the project, so it fails only
	// if the container or the plan is gone.
	StopStep = "End the tests"
	// StoppedStep, of a shard's job, is skipped unless the failure of another shard has stopped this one.
	StoppedStep = "Stopped, because another shard failed"
	// TeardownStep, of a shard's job, runs the project's tear-down. It never fails the job.
	TeardownStep = "Tear down"
	// KeepJournalStep, of a shard's job, uploads the journal.
	KeepJournalStep = "Keep the journal"
	// ShardFailedStep, of the leftovers job, is skipped unless a shard has confirmed a failure. Then it fails.
	ShardFailedStep = "A shard has failed"
)

// AnnotationMark starts the title of each annotation that shardline writes. Those quote tests, so they must not
// be read as GitHub's own messages about the job.
const AnnotationMark = "shardline: "

// RetrySuffix ends the name of a step that repeats the transfer before it. Only that second step can fail its job.
const RetrySuffix = " again"

const checkoutStep = "Check out"

// IsTransferStep reports whether a step of one of shardline's jobs only moves files to or from GitHub.
func IsTransferStep(name string) bool {
	return name == checkoutStep || strings.HasPrefix(name, "Get ") || strings.HasPrefix(name, "Keep ")
}
