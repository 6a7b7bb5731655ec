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
	Number     int // counts the runs of one workflow
	Attempt    int
	WorkflowID int64
	Name       string // the workflow's
	Path       string // such as .github/workflows/pr.yml
	Title      string // the run-name, or GitHub's default
	Event, URL string

	Status, Conclusion string

	HeadSHA        string // for a pull request its head, not the merge commit
	HeadBranch     string
	HeadRepository string // owner/name; empty if the fork was deleted
	Fork           bool
	PullRequests   []int // the open ones with this head; always empty for a fork

	Actor           User // who caused the first attempt
	TriggeringActor User // who caused the latest

	CreatedAt time.Time
	StartedAt time.Time // of the latest attempt
	UpdatedAt time.Time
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
	ID                 int64
	Name, Path, Event  string
	Status, Conclusion string
	Repository         wireRepositoryName
	Actor              wireUser

	Number          int                `json:"run_number"`
	Attempt         int                `json:"run_attempt"`
	WorkflowID      int64              `json:"workflow_id"`
	Title           string             `json:"display_title"`
	URL             string             `json:"html_url"`
	HeadSHA         string             `json:"head_sha"`
	HeadBranch      string             `json:"head_branch"`
	HeadRepository  wireRepositoryName `json:"head_repository"`
	TriggeringActor wireUser           `json:"triggering_actor"`
	CreatedAt       time.Time          `json:"created_at"`
	StartedAt       time.Time          `json:"run_started_at"`
	UpdatedAt       time.Time          `json:"updated_at"`
	PullRequests    []struct {
		Number     int
		Head, Base struct{ Repo struct{ ID int64 } }
	} `json:"pull_requests"`
}

func runOf(r wireRun) Run {
	file, _, _ := strings.Cut(r.Path, "@") // a ref may follow
	return Run{
		ID: r.ID, Number: r.Number, Attempt: r.Attempt, WorkflowID: r.WorkflowID,
		Name: r.Name, Path: file, Title: r.Title, Event: r.Event, URL: r.URL,
		Status: r.Status, Conclusion: r.Conclusion,
		HeadSHA: r.HeadSHA, HeadBranch: r.HeadBranch, HeadRepository: r.HeadRepository.FullName,
		Fork:         isFork(r.HeadRepository, r.Repository),
		PullRequests: r.ownPullRequests(),
		Actor:        userOf(r.Actor), TriggeringActor: userOf(r.TriggeringActor),
		CreatedAt: r.CreatedAt, StartedAt: r.StartedAt, UpdatedAt: r.UpdatedAt,
	}
}

// ownPullRequests leaves out those that ask to merge our branch into some fork: their numbers are the fork's.
func (r wireRun) ownPullRequests() []int {
	var numbers []int
	for _, pull := range r.PullRequests {
		if pull.Base.Repo.ID == pull.Head.Repo.ID {
			numbers = append(numbers, pull.Number)
		}
	}
	return numbers
}
