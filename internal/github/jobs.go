package github

import (
	"context"
	"fmt"
	"regexp"
	"sync"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// Job is one job of one attempt of a run.
type Job struct {
	ID, RunID          int64
	CheckRunID         int64 // for Client.Annotations
	Attempt            int
	Name, URL          string
	Status, Conclusion string
	RunsOn             []string
	Runner             string // empty until a runner takes the job
	Steps              []Step

	CreatedAt   time.Time
	StartedAt   time.Time // equals CreatedAt while the job waits: see Runner
	CompletedAt time.Time
}

// Unsuccessful reports whether the job failed, timed out or was cancelled.
func (j Job) Unsuccessful() bool { return unsuccessful(j.Conclusion) }

// CarriedOver reports whether the job did not run in its attempt, and is only GitHub's copy of an earlier one.
// Such a copy is created with its attempt, yet keeps the old start time.
func (j Job) CarriedOver() bool {
	return j.Attempt > 1 && j.Status == Completed && j.StartedAt.Before(j.CreatedAt)
}

// Step is one step of a job.
type Step struct {
	Number                 int
	Name                   string
	Status, Conclusion     string
	StartedAt, CompletedAt time.Time
}

// Annotation is a message on a job, from one of its steps or from GitHub (a lost runner, a time limit).
type Annotation struct {
	Level          string // "notice", "warning" or "failure"
	Title, Message string
	Path           string
	Line           int
}

// Jobs returns the jobs of a run's latest attempt. Those that the attempt did not repeat are CarriedOver;
// at times GitHub has left them out instead.
func (c *Client) Jobs(ctx context.Context, runID int64) ([]Job, error) {
	return c.filteredJobs(ctx, runID, "latest")
}

// FirstJobs is like [Client.Jobs], in one request: it stops after 100 jobs.
func (c *Client) FirstJobs(ctx context.Context, runID int64) ([]Job, error) {
	return collectJobs(runID, func(page gh.ListOptions) (*gh.Jobs, *gh.Response, error) {
		jobs, response, err := c.api().Actions.ListWorkflowJobs(ctx, c.owner, c.name, runID, &gh.ListWorkflowJobsOptions{ListOptions: page})
		if err == nil {
			response.NextPage = 0
			response.Header.Del(unchangedHeader)
		}
		return jobs, response, err
	})
}

// AllJobs returns the jobs of all attempts of a run.
func (c *Client) AllJobs(ctx context.Context, runID int64) ([]Job, error) {
	return c.filteredJobs(ctx, runID, "all")
}

// AttemptJobs returns the jobs of one attempt of a run.
func (c *Client) AttemptJobs(ctx context.Context, runID int64, attempt int) ([]Job, error) {
	return collectJobs(runID, func(page gh.ListOptions) (*gh.Jobs, *gh.Response, error) {
		return c.api().Actions.ListWorkflowJobsAttempt(ctx, c.owner, c.name, runID, int64(attempt), &page)
	})
}

func (c *Client) filteredJobs(ctx context.Context, runID int64, filter string) ([]Job, error) {
	return collectJobs(runID, func(page gh.ListOptions) (*gh.Jobs, *gh.Response, error) {
		return c.api().Actions.ListWorkflowJobs(ctx, c.owner, c.name, runID, &gh.ListWorkflowJobsOptions{Filter: filter, ListOptions: page})
	})
}

func collectJobs(runID int64, fetch func(gh.ListOptions) (*gh.Jobs, *gh.Response, error)) ([]Job, error) {
	return Collect(paged(jobOf, func(page gh.ListOptions) ([]*gh.WorkflowJob, *gh.Response, error) {
		answer, response, err := fetch(page)
		if err != nil {
			return nil, nil, failed(err, readActions, "list the jobs of run %d", runID)
		}
		return answer.Jobs, response, nil
	}))
}

// Annotations returns the annotations of the job with the given CheckRunID.
func (c *Client) Annotations(ctx context.Context, checkRunID int64) ([]Annotation, error) {
	return Collect(paged(annotationOf, func(page gh.ListOptions) ([]*gh.CheckRunAnnotation, *gh.Response, error) {
		annotations, response, err := c.api().Checks.ListCheckRunAnnotations(ctx, c.owner, c.name, checkRunID, &page)
		return annotations, response, failed(err, readChecks, "list the annotations of check run %d", checkRunID)
	}))
}

var logStamp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\x{feff}?\d{4}-[\d-]+T[\d:.]+Z `) })

// JobLog returns a job's log without the time on each line. One of more than limit bytes is ErrTooLarge.
func (c *Client) JobLog(ctx context.Context, jobID, limit int64) ([]byte, error) {
	log, err := c.redirected(ctx, fmt.Sprintf("actions/jobs/%d/logs", jobID), limit)
	return logStamp().ReplaceAll(log, nil), failed(err, readActions, "read the log of job %d", jobID)
}

func jobOf(j *gh.WorkflowJob) Job {
	return Job{
		ID: j.GetID(), RunID: j.GetRunID(), CheckRunID: trailingID(j.GetCheckRunURL()), Attempt: int(j.GetRunAttempt()),
		Name: j.GetName(), URL: j.GetHTMLURL(), Status: j.GetStatus(), Conclusion: j.GetConclusion(),
		RunsOn: append([]string(nil), j.Labels...), Runner: j.GetRunnerName(), Steps: convertAll(stepOf, j.Steps),
		CreatedAt: j.GetCreatedAt().Time, StartedAt: j.GetStartedAt().Time, CompletedAt: j.GetCompletedAt().Time,
	}
}

func stepOf(s *gh.TaskStep) Step {
	return Step{
		Number: int(s.GetNumber()), Name: s.GetName(), Status: s.GetStatus(), Conclusion: s.GetConclusion(),
		StartedAt: s.GetStartedAt().Time, CompletedAt: s.GetCompletedAt().Time,
	}
}

func annotationOf(a *gh.CheckRunAnnotation) Annotation {
	return Annotation{Level: a.GetAnnotationLevel(), Title: a.GetTitle(), Message: a.GetMessage(), Path: a.GetPath(), Line: a.GetStartLine()}
}
