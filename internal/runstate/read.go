package runstate

import (
	"context"
	"errors"

	"github.com/shardline/shardline/internal/github"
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

// Annotate fetches the annotations of the failed jobs. After a failure of the code it leaves out the cancelled ones,
// which are many and cannot change the outcome.
func (a *Attempt) Annotate(ctx context.Context, client *github.Client) error {
	a.Annotations = map[int64][]github.Annotation{}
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
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return err
		}
		a.Annotations[job.ID] = annotations
	}
	return nil
}
