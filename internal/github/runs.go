package github

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

// The statuses of runs and jobs. GitHub has further ones for what has not begun: waiting, requested and pending.
const (
	Queued     = "queued"
	InProgress = "in_progress"
	Completed  = "completed"
)

// The conclusions of completed runs, jobs and steps.
const (
	Success        = "success"
	Failure        = "failure"
	Cancelled      = "cancelled" // also a job that passed its timeout-minutes, or that no runner took
	Skipped        = "skipped"
	TimedOut       = "timed_out"
	ActionRequired = "action_required" // a fork's run that awaits a maintainer's approval
	StartupFailure = "startup_failure"
)

// Run is a workflow run, as of its latest attempt.
type Run struct {
	ID         int64
	Number     int    `json:"run_number"` // counts the runs of one workflow
	Attempt    int    `json:"run_attempt"`
	WorkflowID int64  `json:"workflow_id"`
	Name       string // the workflow's
	Path       string // such as .github/workflows/pr.yml
	Title      string `json:"display_title"` // the run-name, or GitHub's default
	URL        string `json:"html_url"`

	Event, Status, Conclusion string

	HeadSHA        string `json:"head_sha"` // for a pull request its head, not the merge commit
	HeadBranch     string `json:"head_branch"`
	HeadRepository string `json:"-"` // owner/name; empty if the fork was deleted
	Fork           bool   `json:"-"`
	PullRequests   []int  `json:"-"` // the open ones with this head; always empty for a fork

	Actor           User // who caused the first attempt
	TriggeringActor User `json:"-"` // who caused the latest

	CreatedAt time.Time `json:"created_at"`
	StartedAt time.Time `json:"run_started_at"` // of the latest attempt
	UpdatedAt time.Time `json:"updated_at"`
}

// Workflow returns the name of the workflow's file, such as pr.yml.
func (r Run) Workflow() string { return path.Base(r.Path) }

// Unsuccessful reports whether the run failed, timed out or was cancelled.
func (r Run) Unsuccessful() bool { return unsuccessful(r.Conclusion) }

func unsuccessful(conclusion string) bool {
	return conclusion == Failure || conclusion == TimedOut || conclusion == Cancelled
}

// Head returns owner:branch, by which a PullFilter finds the run's pull request even if it comes from a fork.
func (r Run) Head() string {
	owner, _, _ := strings.Cut(r.HeadRepository, "/")
	return owner + ":" + r.HeadBranch
}

// Run returns one run.
func (c *Client) Run(ctx context.Context, id int64) (Run, error) {
	return fetch(ctx, c, apiCall{path: runPath(id), needs: readActions, action: fmt.Sprintf("read run %d", id)}, runOf)
}

// Rerun starts a new attempt of a whole run. It is never repeated.
// GitHub's refusals are ErrAlreadyRunning, ErrTooOld and ErrNotRetriable.
func (c *Client) Rerun(ctx context.Context, id int64) error {
	return c.write(ctx, apiCall{
		method: http.MethodPost, path: runPath(id) + "/rerun", once: true,
		needs: writeActions, action: fmt.Sprintf("re-run run %d", id),
	})
}

// RerunFailedJobs is like Rerun, for the failed and cancelled jobs and those that depend on them.
func (c *Client) RerunFailedJobs(ctx context.Context, id int64) error {
	return c.write(ctx, apiCall{
		method: http.MethodPost, path: runPath(id) + "/rerun-failed-jobs", once: true,
		needs: writeActions, action: fmt.Sprintf("re-run the failed jobs of run %d", id),
	})
}

func runPath(id int64) string { return fmt.Sprintf("actions/runs/%d", id) }

type wireRun struct {
	Run
	Repository      wireRepositoryName
	HeadRepository  wireRepositoryName `json:"head_repository"`
	Actor           wireUser
	TriggeringActor wireUser `json:"triggering_actor"`
	PullRequests    []struct {
		Number     int
		Head, Base struct{ Repo struct{ ID int64 } }
	} `json:"pull_requests"`
}

func runOf(r wireRun) Run {
	run := r.Run
	run.Path, _, _ = strings.Cut(r.Path, "@") // a ref may follow
	run.HeadRepository = r.HeadRepository.FullName
	run.Fork = isFork(r.HeadRepository, r.Repository)
	run.Actor, run.TriggeringActor = userOf(r.Actor), userOf(r.TriggeringActor)
	for _, pull := range r.PullRequests {
		if pull.Base.Repo.ID == pull.Head.Repo.ID { // the others ask to merge into some fork, and have its numbers
			run.PullRequests = append(run.PullRequests, pull.Number)
		}
	}
	return run
}
