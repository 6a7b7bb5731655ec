package githubtest

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/github"
)

const (
	rerunWindow = 30 * 24 * time.Hour
	maxReruns   = 50
	cannotRetry = "This workflow run cannot be retried"
)

// Rerun presses "Re-run all jobs" as a user. The error is GitHub's refusal.
func (s *Server) Rerun(id int64, login string) error { return s.rerunAs(id, login, true) }

// RerunFailedJobs presses "Re-run failed jobs" as a user. The error is GitHub's refusal.
func (s *Server) RerunFailedJobs(id int64, login string) error { return s.rerunAs(id, login, false) }

// Cancel presses "Cancel" as a user, which leaves an annotation on the jobs that it stops. A completed run stays as it is.
func (s *Server) Cancel(id int64, login string) {
	defer s.lock()()
	s.cancel(s.mustRun(id), login)
}

func (s *Server) rerunAs(id int64, login string, all bool) error {
	defer s.lock()()
	if refusal := s.rerun(s.mustRun(id), User(login), all); refusal != "" {
		return errors.New(refusal)
	}
	return nil
}

func (s *Server) rerun(r *run, by github.User, all bool) (refusal string) {
	previous := r.jobs()
	repeated := s.jobsToRepeat(r, all)
	switch {
	case r.Status != github.Completed:
		return "This workflow is already running"
	case s.now.Sub(r.CreatedAt) > rerunWindow:
		return "Unable to retry this workflow run because it was created over a month ago"
	case len(previous) == 0, r.workflow.Disabled,
		!slices.Contains(repeated, true) && !s.quirks.RerunWithoutFailure,
		r.Attempt > maxReruns && !s.quirks.RerunPastLimit:
		return cannotRetry
	}
	s.now = s.now.Add(time.Second) // or carried jobs could not be told by their times
	r.attempts, r.cancelled = append(r.attempts, nil), false
	r.Attempt, r.Status, r.Conclusion, r.TriggeringActor, r.StartedAt, r.UpdatedAt = len(r.attempts), github.Queued, "", by, s.now, s.now
	if r.Attempt > maxReruns+1 {
		s.finishRun(r, github.StartupFailure)
		return ""
	}
	for i, job := range previous {
		if repeated[i] && s.live != nil {
			continue // it is added when its turn comes
		}
		if repeated[i] {
			job = github.Job{Name: job.Name, RunsOn: job.RunsOn}
		}
		job.ID, job.CreatedAt = 0, s.now
		s.addJob(r, job, s.now)
	}
	if all {
		s.artifacts = slices.DeleteFunc(s.artifacts, func(a *artifact) bool { return a.RunID == r.ID })
	}
	if !slices.Contains(repeated, true) {
		s.finishRun(r, "")
		return ""
	}
	s.notify(RunRestarted, r.ID, github.Event{})
	return ""
}

func (s *Server) jobsToRepeat(r *run, all bool) []bool {
	jobs := r.jobs()
	repeated := make([]bool, len(jobs))
	var repeat func(int)
	repeat = func(i int) {
		repeated[i] = true
		for dependent, job := range jobs {
			if !repeated[dependent] && s.jobNeeds(r, job.Name, jobs[i].Name) {
				repeat(dependent)
			}
		}
	}
	for i, job := range jobs {
		if all || job.Conclusion == github.Failure ||
			job.Conclusion == github.Cancelled && !s.quirks.CancelledNotRerun ||
			job.Conclusion == github.TimedOut && !s.quirks.TimedOutNotRerun {
			repeat(i)
		}
	}
	return repeated
}

func (s *Server) cancel(r *run, login string) (accepted bool) {
	if r.Status == github.Completed {
		return false
	}
	r.cancelled = true
	if s.live != nil {
		s.notify(CancelAsked, r.ID, github.Event{Sender: User(login)})
		return true
	}
	var outlived bool
	for i, job := range r.jobs() {
		switch {
		case job.Status == github.Completed:
		case startsWithAny(job.Name, r.workflow.Always):
			outlived = true
		default:
			s.finishJob(r, &r.jobs()[i], github.Cancelled, "The run was canceled by @"+login+".")
		}
	}
	if !outlived {
		s.finishRun(r, "")
	}
	return true
}

func (c *call) postRerun(r *run) reply {
	if refusal := c.rerun(r, c.user(), strings.HasSuffix(c.request.Path, "/rerun")); refusal != "" {
		return refuse(http.StatusForbidden, refusal)
	}
	return reply{http.StatusCreated, object{}}
}

// DelayQueueing makes a run one that GitHub has not queued yet, so that the API refuses to cancel it for so long.
func (s *Server) DelayQueueing(id int64, by time.Duration) {
	defer s.lock()()
	s.mustRun(id).queuedAt = s.now.Add(by)
}

func (c *call) postCancel(r *run) reply {
	if r.Status != github.Completed && c.now.Before(r.queuedAt) {
		return refuse(http.StatusConflict, "Cannot cancel a workflow run that has not been queued yet.")
	}
	if !c.cancel(r, c.token.login) {
		return refuse(http.StatusConflict, "Cannot cancel a workflow run that is completed.")
	}
	return reply{http.StatusAccepted, object{}}
}
