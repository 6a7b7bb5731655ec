package acttest

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// Job is a job that act ran.
type Job struct {
	// Conclusion follows from the steps: once one leg of a matrix has failed, act calls the later ones failed too.
	Conclusion string
	// Steps leaves out those that were skipped.
	Steps []github.Step
	// Log holds the output, the annotations and the summary.
	Log string
}

type logLine struct {
	Job, Msg, Step, StepResult, Stage string
	StepID                            []string
	Matrix                            struct{ Shard string }
}

func readLog(output []byte) (jobs map[string]*Job, all string) {
	jobs = map[string]*Job{}
	var log strings.Builder
	for text := range bytes.Lines(output) {
		var line logLine
		if json.Unmarshal(text, &line) != nil || line.Job == "" {
			log.Write(text)
			continue
		}
		name := line.jobName()
		if jobs[name] == nil {
			jobs[name] = &Job{Conclusion: github.Success}
		}
		job := jobs[name]
		excused := strings.HasSuffix(job.Log, "Failed but continue next step\n") // by continue-on-error
		job.Log += strings.TrimRight(line.Msg, "\n") + "\n"
		fmt.Fprintf(&log, "[%s] %s\n", name, strings.TrimRight(line.Msg, "\n"))
		if line.StepResult != "" && len(line.StepID) == 1 && line.Stage != "Pre" && line.Stage != "Post" {
			job.Steps = append(job.Steps, github.Step{Number: len(job.Steps) + 1, Name: line.Step, Status: github.Completed, Conclusion: line.StepResult})
		}
		if line.StepResult == github.Failure && len(line.StepID) <= 1 && !excused {
			job.Conclusion = github.Failure
		}
	}
	return jobs, log.String()
}

// jobName undoes act's "workflow/job-2" and "caller/workflow/job".
func (l logLine) jobName() string {
	parts := strings.Split(strings.TrimSpace(l.Job), "/")
	name := parts[len(parts)-1]
	if at := strings.Index(name, ": "+l.Matrix.Shard); l.Matrix.Shard != "" && at >= 0 {
		return name[:at] + ": " + l.Matrix.Shard
	} else if len(parts) > 2 {
		return parts[0] + " / " + name
	}
	return name
}

// Want checks that the named jobs ended so. "skipped" stands for a job that did not run.
func (r *Run) Want(t testing.TB, conclusions map[string]string) {
	t.Helper()
	got := map[string]string{}
	for name := range conclusions {
		got[name] = github.Skipped
		if job := r.Jobs[name]; job != nil {
			got[name] = job.Conclusion
		}
	}
	if diff := cmp.Diff(conclusions, got); diff != "" {
		t.Fatalf("%s\njobs (-want +got):\n%s", r.Log, diff)
	}
}

// Verdict returns the verdict that an attempt uploaded.
func (p *Project) Verdict(run *Run) *shards.Verdict {
	p.t.Helper()
	archive, err := zip.OpenReader(p.archive(run.ID, workflows.VerdictArtifact(run.Attempt)))
	must(p.t, err)
	defer archive.Close()
	text, err := fs.ReadFile(archive, workflows.VerdictFile)
	must(p.t, err)
	verdict, err := shards.ParseVerdict(text)
	must(p.t, err)
	return verdict
}
