package action

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/internal/runner/redact"
	"github.com/shardline/shardline/shards"
)

// Confine returns env as the code under test may have it: without tokens, inputs and the paths of the step's files.
// Its GITHUB_STEP_SUMMARY is a file of its own, which [Job.Close] appends to the step's.
func (j *Job) Confine(env []string) ([]string, error) {
	if j.testSummary == "" {
		dir, err := os.MkdirTemp(j.action.Getenv("RUNNER_TEMP"), "shardline-summary-")
		if err != nil {
			return nil, err
		}
		j.testSummary = filepath.Join(dir, "summary.md")
		if err := os.WriteFile(j.testSummary, nil, 0o666); err != nil {
			return nil, err
		}
	}
	return append(slices.DeleteFunc(slices.Clone(env), withheld), "GITHUB_STEP_SUMMARY="+j.testSummary), nil
}

// Secrets returns the named secrets, and the tokens: a test does not inherit those, but can find them in its parent.
func Secrets(env, names []string) redact.Secrets {
	names = slices.Clone(names)
	for _, pair := range env {
		if name, _, _ := strings.Cut(pair, "="); withheld(pair) && strings.HasSuffix(name, "_TOKEN") {
			names = append(names, name)
		}
	}
	return redact.Of(env, names)
}

func withheld(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	switch name {
	case "GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY",
		"INPUT_TOKEN", "INPUT_BINARY", "INPUT_COMMAND", "INPUT_ARGS", "INPUT_PIPELINE", "INPUT_SUITES", "INPUT_TESTS", "INPUT_KEEP_GOING",
		"INPUT_PLAN", "INPUT_RESULTS", "INPUT_SHARD", "INPUT_ARTIFACTS", "INPUT_FAILED", "INPUT_REQUIRED", "INPUT_CONFIG",
		"INPUT_MIRROR", "INPUT_SEPARATE_TEARDOWN", "INPUT_MACHINE_VARIABLE":
		return true
	}
	return github.IsTokenVariable(name) || strings.HasPrefix(name, "ACTIONS_") && (strings.HasSuffix(name, "_TOKEN") || strings.HasSuffix(name, "_URL"))
}

// takeTestSummary empties the tests' file after each of them, so that one which overwrites it loses only its own words.
func (j *Job) takeTestSummary() {
	if info, err := os.Lstat(j.testSummary); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return
	}
	file, err := os.OpenFile(j.testSummary, os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer file.Close()
	room := maxSummarySize - j.theirSize
	if text, err := io.ReadAll(io.LimitReader(file, int64(room)+1)); err == nil && len(text) <= room {
		j.theirs, j.theirSize = append(j.theirs, string(text)), j.theirSize+len(text)
	} else {
		j.dropped++
	}
	_ = file.Truncate(0) // at worst the text is shown twice
}

// Observe returns an observer that folds each try's output into a group, and leaves the rest to progress.
func (j *Job) Observe(progress runner.Observer) runner.Observer {
	return &observer{Observer: progress, job: j}
}

type observer struct {
	runner.Observer
	job   *Job
	group io.WriteCloser
}

func (o *observer) Started(step runner.TryInfo) io.Writer {
	o.Observer.Started(step)
	o.group = o.job.Group("Output of " + format.Plain(step.Test.File))
	return o.group
}

func (o *observer) Finished(step runner.TryInfo, try shards.Try, again bool) {
	o.group.Close()
	o.job.takeTestSummary()
	o.Observer.Finished(step, try, again)
}
