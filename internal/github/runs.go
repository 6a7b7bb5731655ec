package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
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

type wireRun struct {
	gh.WorkflowRun
	Path string `json:"path"`
}

// Run returns one run.
func (c *Client) Run(ctx context.Context, id int64) (Run, error) {
	var answer wireRun
	if _, err := c.send(ctx, c.api(), http.MethodGet, fmt.Sprintf("actions/runs/%d", id), nil, &answer); err != nil {
		return Run{}, failed(err, readActions, "read run %d", id)
	}
	return runOf(&answer), nil
}

// Rerun starts a new attempt of a whole run. It is never repeated.
// GitHub's refusals are ErrAlreadyRunning, ErrTooOld and ErrNotRetriable.
func (c *Client) Rerun(ctx context.Context, id int64) error {
	_, err := c.once().Actions.RerunWorkflowByID(ctx, c.owner, c.name, id)
	return failed(err, writeActions, "re-run run %d", id)
}

// RerunFailedJobs is like Rerun, for the failed and cancelled jobs and those that depend on them.
func (c *Client) RerunFailedJobs(ctx context.Context, id int64) error {
	_, err := c.once().Actions.RerunFailedJobsByID(ctx, c.owner, c.name, id)
	return failed(err, writeActions, "re-run the failed jobs of run %d", id)
}

// Cancel asks a run to stop; jobs under always() carry on. A completed run gives ErrFinished.
func (c *Client) Cancel(ctx context.Context, id int64) error {
	_, err := c.send(ctx, c.api(), http.MethodPost, fmt.Sprintf("actions/runs/%d/cancel", id), nil, nil)
	if _, accepted := errors.AsType[*gh.AcceptedError](err); accepted {
		return nil
	}
	return failed(err, writeActions, "cancel run %d", id)
}

func runOf(r *wireRun) Run {
	file, _, _ := strings.Cut(r.Path, "@") // a ref may follow
	return Run{
		ID: r.GetID(), Number: r.GetRunNumber(), Attempt: r.GetRunAttempt(), WorkflowID: r.GetWorkflowID(),
		Name: r.GetName(), Path: file, Title: r.GetDisplayTitle(), Event: r.GetEvent(), URL: r.GetHTMLURL(),
		Status: r.GetStatus(), Conclusion: r.GetConclusion(),
		HeadSHA: r.GetHeadSHA(), HeadBranch: r.GetHeadBranch(), HeadRepository: r.GetHeadRepository().GetFullName(),
		Fork:         isFork(r.HeadRepository, r.Repository),
		PullRequests: r.ownPullRequests(),
		Actor:        userOf(r.Actor), TriggeringActor: userOf(r.TriggeringActor),
		CreatedAt: r.GetCreatedAt().Time, StartedAt: r.GetRunStartedAt().Time, UpdatedAt: r.GetUpdatedAt().Time,
	}
}

// ownPullRequests leaves out those that ask to merge our branch into some fork: their numbers are the fork's.
func (r *wireRun) ownPullRequests() []int {
	var numbers []int
	for _, pull := range r.PullRequests {
		if pull.GetBase().GetRepo().GetID() == pull.GetHead().GetRepo().GetID() {
			numbers = append(numbers, pull.GetNumber())
		}
	}
	return numbers
}
