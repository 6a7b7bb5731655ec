package runstate

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/triage"
	"github.com/shardline/shardline/shards"
)

const (
	// containerStep is GitHub's name for the step that pulls a job's image and starts it.
	containerStep = "Initialize containers"
	maxSetupLog   = 4 << 20
)

// Read gathers the evidence on one attempt of a run. It costs a request for the jobs, two for the verdict of a
// workflow of shardline's, and one for each failed job whose class is in doubt.
func Read(ctx context.Context, client *github.Client, run github.Run, attempt int) (Attempt, error) {
	var a Attempt
	var err error
	if attempt >= run.Attempt {
		a.Jobs, err = client.Jobs(ctx, run.ID)
	} else if a.Jobs, err = client.AttemptJobs(ctx, run.ID, attempt); errors.Is(err, github.ErrNotFound) {
		return a, nil
	}
	if err != nil || len(a.Jobs) == 0 || a.Has(ClosedGate) {
		return a, err
	}
	run.Attempt = attempt
	if a.Verdict, err = VerdictOf(ctx, client, run); err != nil {
		return a, err
	}
	return a, a.Annotate(ctx, client)
}

// Annotate fetches the annotations of the failed jobs, and the logs of those whose container did not start. Cancelled
// jobs are many, so it leaves them out once a failure of the code or a person's cancel has settled the outcome.
func (a *Attempt) Annotate(ctx context.Context, client *github.Client) error {
	a.Annotations, a.Containers = map[int64][]github.Annotation{}, map[int64]*shards.Failure{}
	if err := a.annotate(ctx, client, github.Failure); err != nil || a.Has(CodeFailure) {
		return err
	}
	return a.annotate(ctx, client, github.Cancelled)
}

func (a *Attempt) annotate(ctx context.Context, client *github.Client, conclusion string) error {
	for _, job := range a.Jobs {
		if job.Conclusion != conclusion || job.CheckRunID == 0 {
			continue
		}
		annotations, err := client.Annotations(ctx, job.CheckRunID)
		if err == nil && failedStep(job) == containerStep {
			a.Containers[job.ID], err = judgeLog(ctx, client, job)
		}
		if err != nil && !errors.Is(err, github.ErrNotFound) && !errors.Is(err, github.ErrTooLarge) {
			return err
		}
		if a.Annotations[job.ID] = annotations; conclusion == github.Cancelled && endingOf(annotations).cancel != "" {
			break
		}
	}
	return nil
}

// InDoubt reports whether a job failed, and its steps do not tell whether its machine was well.
func InDoubt(job github.Job) bool {
	step := failedStep(job)
	cutShort := slices.ContainsFunc(job.Steps, func(s github.Step) bool { return s.Conclusion == "" })
	return job.Conclusion == github.Failure && (step == "" || step == containerStep || cutShort)
}

// judgeLog explains a job that failed before any step of shardline's could.
func judgeLog(ctx context.Context, client *github.Client, job github.Job) (*shards.Failure, error) {
	log, err := client.JobLog(ctx, job.ID, maxSetupLog)
	if err != nil {
		return nil, err
	}
	rules, _ := triage.NewRules(nil, nil) // only a project's patterns can be wrong
	return rules.JudgeSetup(bytes.NewReader(log))
}
