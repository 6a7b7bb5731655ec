// Package workflows holds the workflows that "shardline init" writes, and the names by which other commands
// recognise their files, jobs, steps and artifacts.
package workflows

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/shardline/shardline/shards"
)

// Dir is where GitHub looks for workflows.
const Dir = ".github/workflows"

// The workflows that belong to no pipeline. No pipeline can have one of these names.
const (
	Tests   = "tests" // runs named tests of a pull request's commit
	Comment = "comment"
	Watch   = "watch"
	Wake    = "wake"
	Report  = "report"
)

// Reserved reports whether a pipeline of that name would share its file with another workflow.
func Reserved(name string) bool {
	return slices.Contains([]string{Tests, Comment, Watch, Wake, Report}, strings.ToLower(name))
}

// IsOwn reports whether a workflow's path or file name is one of those that belong to no pipeline.
func IsOwn(file string) bool {
	name, ok := nameOf(file)
	return ok && Reserved(name)
}

// IsWake reports whether a workflow's path or file name is that of [Wake].
func IsWake(file string) bool { return path.Base(file) == File(Wake) }

// File returns the file name, within [Dir], of a pipeline's workflow or of one such as [Tests].
func File(name string) string { return "shardline-" + name + ".yml" }

// Title returns the name that GitHub shows for the workflow in [File], and that workflow_run triggers go by.
func Title(name string) string { return "shardline " + name }

// PipelineOf returns the pipeline whose workflow has that path or file name.
func PipelineOf(file string) (pipeline string, ok bool) {
	if name, ok := nameOf(file); ok && !Reserved(name) && shards.ValidName(name) {
		return name, true
	}
	return "", false
}

// nameOf is the inverse of [File], and also takes a path.
func nameOf(file string) (name string, ok bool) {
	name = strings.TrimSuffix(strings.TrimPrefix(path.Base(file), "shardline-"), ".yml")
	return name, File(name) == path.Base(file)
}

// The names of the jobs that every pipeline has once.
const (
	PlanJob      = "plan"
	LeftoversJob = "leftovers"
	// PartialJob stands in for the [VerdictJob] when only some tests were asked for.
	PartialJob = "partial result"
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
	// StopStep, of a shard's job, follows [RunStep] whatever happened. It runs no code of the project, so it fails only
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

// AnnotationMark starts the title of each annotation that shardline writes. Those quote tests, so their words are
// never GitHub's account of the job.
const AnnotationMark = "shardline: "

// RetrySuffix ends the name of a step that repeats the transfer before it. Only that second step can fail its job.
const RetrySuffix = " again"

const checkoutStep = "Check out"

// IsTransferStep reports whether a step of one of shardline's jobs only moves files to or from GitHub.
func IsTransferStep(name string) bool {
	return name == checkoutStep || strings.HasPrefix(name, "Get ") || strings.HasPrefix(name, "Keep ")
}

// VerdictJob returns the name of a pipeline's required check.
func VerdictJob(pipeline string) string { return pipeline + " verdict" }

// ShardJob returns the name of the job that runs a shard.
func ShardJob(wave int, shard string) string {
	if wave == shards.RecoveryWave {
		return "recovery: " + shard
	}
	return fmt.Sprintf("wave %d: %s", wave, shard)
}

// ShardOf is the inverse of [ShardJob]. It is false for the placeholder that GitHub lists for a skipped wave.
func ShardOf(job string) (wave int, shard string, ok bool) {
	for wave := 1; wave <= shards.RecoveryWave; wave++ {
		if shard, found := strings.CutPrefix(job, ShardJob(wave, "")); found && shards.ValidName(shard) {
			return wave, shard, true
		}
	}
	return 0, "", false
}

// IsVerdictJob reports whether the job gives a run's verdict, whole or partial.
func IsVerdictJob(job string) bool {
	pipeline, found := strings.CutSuffix(job, VerdictJob(""))
	return job == PartialJob || found && shards.ValidName(pipeline)
}

// VerdictArtifact returns the name under which an attempt uploads its [VerdictFile], red or green.
// There is none if no plan was made.
func VerdictArtifact(attempt int) string { return artifactName("verdict", "", strconv.Itoa(attempt)) }

// StopArtifact returns the name of the marker by which a shard that has failed stops the others of its attempt.
func StopArtifact(attempt int) string { return artifactName("stop", "", strconv.Itoa(attempt)) }

// ProgressArtifact returns the name under which a running shard uploads its journal for the nth time.
func ProgressArtifact(shard string, n, attempt int) string {
	return artifactName("progress", fmt.Sprintf("%s-part%d", shard, n), strconv.Itoa(attempt))
}

// allResults is the pattern of every artifact that holds a journal.
const allResults = "shardline-{journal,progress}-*"

// ResultsOfShard returns the pattern of the artifacts that may hold results of a shard's tests. It leaves out the
// progress of the shards that run beside it, which they may delete in the middle of the download.
func ResultsOfShard(shard shards.Shard) string {
	kinds := []string{"journal-" + shard.Pool + "-*", "progress-" + shard.ID + "-part*"}
	if shard.Wave != shards.RecoveryWave {
		kinds = append(kinds, "progress-"+shard.Pool+"-r*")
	}
	return "shardline-{" + strings.Join(kinds, ",") + "}"
}

// artifactName takes a shard only for journals and logs. A job that an attempt does not repeat uploads nothing new.
func artifactName(kind, shard, attempt string) string {
	return strings.TrimSuffix("shardline-"+kind+"-"+shard, "-") + "-" + attempt
}

// HistoryArtifact is the name under which each trusted run uploads the history.
const HistoryArtifact = "shardline-history"

// The files within artifacts.
const (
	PlanFile    = "plan.json"
	VerdictFile = "verdict.json"
	HistoryFile = "history.json"
)
