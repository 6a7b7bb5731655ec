// Package workflows holds the workflows that "shardline init" writes, and the names by which other commands
// recognise their files, jobs, steps and artifacts.
package workflows

import (
	"encoding/csv"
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
	name := strings.TrimSuffix(strings.TrimPrefix(path.Base(file), "shardline-"), ".yml")
	return File(name) == path.Base(file) && Reserved(name)
}

// File returns the file name, within [Dir], of a pipeline's workflow or of one such as [Tests].
func File(name string) string { return "shardline-" + name + ".yml" }

// Title returns the name that GitHub shows for the workflow in [File], and that workflow_run triggers go by.
func Title(name string) string { return "shardline " + name }

// PipelineOf returns the pipeline whose workflow has that path or file name.
func PipelineOf(file string) (pipeline string, ok bool) {
	pipeline = strings.TrimSuffix(strings.TrimPrefix(path.Base(file), "shardline-"), ".yml")
	if File(pipeline) != path.Base(file) || Reserved(pipeline) || !shards.ValidName(pipeline) {
		return "", false
	}
	return pipeline, true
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
)

// AnnotationMark starts the title of each annotation that shardline writes. Those quote tests, so their words are
// never GitHub's account of the job.
const AnnotationMark = "shardline: "

// IsDownloadStep reports whether a step only fetches what another job of the run has uploaded.
func IsDownloadStep(name string) bool {
	return slices.Contains([]string{"Get the plan", "Get the recovery wave", "Get the results"}, name)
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

// PoolOf returns the pool of a shard, whose id is the pool's name, a hyphen and a number such as 2 or r1.
func PoolOf(shard string) string {
	return shard[:max(strings.LastIndex(shard, "-"), 0)]
}

// ArtifactKind says what an artifact holds.
type ArtifactKind string

// The kinds of artifacts.
const (
	PlanArtifact     ArtifactKind = "plan"     // PlanFile, and the binaries if the plan job built them
	RecoveryArtifact ArtifactKind = "recovery" // PlanFile, with the recovery wave
	JournalArtifact  ArtifactKind = "journal"  // one shard's journal, and nothing else
	LogsArtifact     ArtifactKind = "logs"     // one shard's output, file by file
	VerdictArtifact  ArtifactKind = "verdict"  // VerdictFile, red or green; there is none if no plan was made
)

// HistoryArtifact is the name under which each trusted run uploads the history.
const HistoryArtifact = "shardline-history"

// The files within artifacts.
const (
	PlanFile    = "plan.json"
	VerdictFile = "verdict.json"
	HistoryFile = "history.json"
)

// Artifact identifies an artifact within its run. A job that an attempt does not repeat uploads nothing new.
type Artifact struct {
	Kind ArtifactKind
	// Shard is set for journals and logs.
	Shard   string
	Attempt int
}

// Name returns the name under which the artifact is uploaded.
func (a Artifact) Name() string { return a.Kind.name(a.Shard, strconv.Itoa(a.Attempt)) }

func (k ArtifactKind) name(shard, attempt string) string {
	return strings.TrimSuffix("shardline-"+string(k)+"-"+shard, "-") + "-" + attempt
}

// ArtifactOf is the inverse of [Artifact.Name].
func ArtifactOf(name string) (Artifact, bool) {
	parts := strings.Split(name, "-")
	if len(parts) < 3 {
		return Artifact{}, false
	}
	attempt, _ := strconv.Atoi(parts[len(parts)-1])
	a := Artifact{Kind: ArtifactKind(parts[1]), Shard: strings.Join(parts[2:len(parts)-1], "-"), Attempt: attempt}
	ofShard := (a.Kind == JournalArtifact || a.Kind == LogsArtifact) && shards.ValidName(a.Shard)
	ofRun := (a.Kind == PlanArtifact || a.Kind == RecoveryArtifact || a.Kind == VerdictArtifact) && a.Shard == ""
	if attempt < 1 || a.Name() != name || !ofShard && !ofRun {
		return Artifact{}, false
	}
	return a, true
}

// The inputs of workflow_dispatch. A pipeline's workflow takes InputSuites and InputTests, the [Tests] workflow all but InputSuites.
const (
	InputSuites      = "suites"
	InputTests       = "tests"
	InputPullRequest = "pull-request"
	InputCommit      = "commit"
	InputPipeline    = "pipeline"
	InputRequest     = "request"
)

// TestsRequest is what a run of the [Tests] workflow was asked to do.
type TestsRequest struct {
	PullRequest int
	// Commit is the pull request's head, in full.
	Commit   string
	Pipeline string
	// ID tells this request from others, and has no white space.
	ID    string
	Tests []string
}

const testsTitle = "Tests of #%v at %v in %v for %v"

// Inputs returns the inputs with which to dispatch the request.
func (r TestsRequest) Inputs() map[string]string {
	return map[string]string{
		InputPullRequest: strconv.Itoa(r.PullRequest), InputCommit: r.Commit, InputPipeline: r.Pipeline,
		InputRequest: r.ID, InputTests: JoinList(r.Tests),
	}
}

// Title returns the run-name of the request's run.
func (r TestsRequest) Title() string {
	return fmt.Sprintf(testsTitle, r.PullRequest, r.Commit, r.Pipeline, r.ID)
}

// TestsRequestOf is the inverse of [TestsRequest.Title], which does not hold the tests.
func TestsRequestOf(title string) (TestsRequest, bool) {
	var r TestsRequest
	if _, err := fmt.Sscanf(title, testsTitle, &r.PullRequest, &r.Commit, &r.Pipeline, &r.ID); err != nil || r.Title() != title {
		return TestsRequest{}, false
	}
	return r, true
}

// JoinList writes a list as one input: spaces between the items, and double quotes round an item that has any.
func JoinList(items []string) string {
	var text strings.Builder
	writer := csv.NewWriter(&text)
	writer.Comma = ' '
	_ = writer.WriteAll([][]string{items}) // a Builder takes everything
	return strings.TrimSuffix(text.String(), "\n")
}

// SplitList is the inverse of [JoinList]. It also takes line breaks, and commas after the items.
func SplitList(input string) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(input))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = ' ', -1, true
	lines, err := reader.ReadAll()
	var items []string
	for _, item := range slices.Concat(lines...) {
		if item = strings.Trim(item, ",\t"); item != "" {
			items = append(items, item)
		}
	}
	return items, err
}
