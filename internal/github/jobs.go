package github

import (
	"context"
	"fmt"
	"regexp"
	"time"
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
	Number             int
	Name               string
	Status, Conclusion string
	StartedAt          time.Time `json:"started_at"`
	CompletedAt        time.Time `json:"completed_at"`
}

// Annotation is a message on a job, from one of its steps or from GitHub (a lost runner, a time limit).
type Annotation struct {
	Level          string `json:"annotation_level"` // "notice", "warning" or "failure"
	Title, Message string
	Path           string
	Line           int `json:"start_line"`
}

// Jobs returns the jobs of a run's latest attempt. Those that the attempt did not repeat are CarriedOver;
// at times GitHub has left them out instead.
func (c *Client) Jobs(ctx context.Context, runID int64) ([]Job, error) {
	return c.listJobs(ctx, runID, "/jobs", "latest")
}

// AllJobs returns the jobs of all attempts of a run.
func (c *Client) AllJobs(ctx context.Context, runID int64) ([]Job, error) {
	return c.listJobs(ctx, runID, "/jobs", "all")
}

// AttemptJobs returns the jobs of one attempt of a run.
func (c *Client) AttemptJobs(ctx context.Context, runID int64, attempt int) ([]Job, error) {
	return c.listJobs(ctx, runID, fmt.Sprintf("/attempts/%d/jobs", attempt), "")
}

func (c *Client) listJobs(ctx context.Context, runID int64, path, filter string) ([]Job, error) {
	return Collect(paged(ctx, c, apiCall{
		path: runPath(runID) + path, query: query{"filter": filter},
		needs: readActions, action: fmt.Sprintf("list the jobs of run %d", runID),
	}, jobsOf))
}

// Annotations returns the annotations of the job with the given CheckRunID.
func (c *Client) Annotations(ctx context.Context, checkRunID int64) ([]Annotation, error) {
	return Collect(paged(ctx, c, apiCall{
		path:  fmt.Sprintf("check-runs/%d/annotations", checkRunID),
		needs: readChecks, action: fmt.Sprintf("list the annotations of check run %d", checkRunID),
	}, asIs[[]Annotation]))
}

var logTimestamp = regexp.MustCompile(`(?m)^\x{feff}?\d{4}-[\d-]+T[\d:.]+Z `)

// JobLog returns a job's log without the time on each line. One of more than limit bytes is ErrTooLarge.
func (c *Client) JobLog(ctx context.Context, jobID, limit int64) ([]byte, error) {
	log, err := c.redirected(ctx, apiCall{
		path:  fmt.Sprintf("actions/jobs/%d/logs", jobID),
		needs: readActions, action: fmt.Sprintf("read the log of job %d", jobID),
	}, limit)
	return logTimestamp.ReplaceAll(log, nil), err
}

type wireJob struct {
	ID                       int64
	Name, Status, Conclusion string
	Labels                   []string
	Steps                    []Step

	RunID       int64     `json:"run_id"`
	Attempt     int       `json:"run_attempt"`
	CheckRunURL string    `json:"check_run_url"`
	URL         string    `json:"html_url"`
	Runner      string    `json:"runner_name"`
	CreatedAt   time.Time `json:"created_at"`
	StartedAt   time.Time `json:"started_at"`
	CompletedAt time.Time `json:"completed_at"`
}

func jobsOf(page struct{ Jobs []wireJob }) []Job { return convertAll(jobOf, page.Jobs) }

func jobOf(j wireJob) Job {
	return Job{
		ID: j.ID, RunID: j.RunID, CheckRunID: trailingID(j.CheckRunURL), Attempt: j.Attempt,
		Name: j.Name, URL: j.URL, Status: j.Status, Conclusion: j.Conclusion,
		RunsOn: append([]string(nil), j.Labels...), Runner: j.Runner, Steps: append([]Step(nil), j.Steps...),
		CreatedAt: j.CreatedAt, StartedAt: j.StartedAt, CompletedAt: j.CompletedAt,
	}
}
