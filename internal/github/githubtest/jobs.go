package githubtest

import (
	"slices"
	"time"

	"github.com/shardline/shardline/internal/github"
)

// Annotations by which GitHub says why a job ended, with the conclusion that goes with each.
const (
	RunnerLost     = "The self-hosted runner lost communication with the server."                          // failure
	RunnerShutDown = "The runner has received a shutdown signal."                                          // failure or cancelled
	NotAcquired    = "The job was not acquired by Runner of type self-hosted."                             // cancelled
	QueuedTooLong  = "The job has exceeded the maximum execution time while awaiting a runner for 24h0m0s" // cancelled
	JobTimeLimit   = "The job has exceeded the maximum execution time of 1h0m0s"                           // cancelled
	StepTimeLimit  = "The action 'Run' has timed out after 60 minutes."                                    // failure or cancelled
	ExitCode1      = "Process completed with exit code 1."                                                 // failure
)

// Job returns a job that ended with a conclusion, or with "" one that waits.
func Job(name, conclusion string) github.Job { return github.Job{Name: name, Conclusion: conclusion} }

// AddJob adds a job to a run's latest attempt, as when a matrix is expanded.
func (s *Server) AddJob(runID int64, job github.Job) github.Job {
	defer s.lock()()
	return s.addJob(s.mustRun(runID), job, s.now)
}

// DropWaitingJobs removes the queued jobs of a run's latest attempt, as when a repeated planning job yields another matrix.
func (s *Server) DropWaitingJobs(runID int64) {
	defer s.lock()()
	r := s.mustRun(runID)
	r.attempts[len(r.attempts)-1] = slices.DeleteFunc(r.jobs(), func(job github.Job) bool { return job.Status == github.Queued })
}

// Jobs returns the jobs of a run's latest attempt, those carried over too.
func (s *Server) Jobs(runID int64) []github.Job {
	defer s.lock()()
	return slices.Clone(s.mustRun(runID).jobs())
}

// StartJob has a runner take a job of the latest attempt.
func (s *Server) StartJob(runID int64, name, runner string) {
	defer s.lock()()
	r, job := s.mustJob(runID, name)
	job.Status, job.Runner, job.StartedAt = github.InProgress, runner, s.now
	r.Status, r.UpdatedAt = github.InProgress, s.now
}

// FinishJob ends a job of the latest attempt, with failure annotations such as RunnerLost. The run goes on until FinishRun.
func (s *Server) FinishJob(runID int64, name, conclusion string, annotations ...string) {
	defer s.lock()()
	r, job := s.mustJob(runID, name)
	s.finishJob(r, job, conclusion, annotations...)
}

// UpdateJob changes a job of the latest attempt, to give it Steps for instance. The function must not use the Server.
func (s *Server) UpdateJob(runID int64, name string, change func(*github.Job)) {
	defer s.lock()()
	_, job := s.mustJob(runID, name)
	change(job)
}

// Annotate adds an annotation, by default a failure, to a job of the latest attempt.
func (s *Server) Annotate(runID int64, name string, annotation github.Annotation) {
	defer s.lock()()
	_, job := s.mustJob(runID, name)
	s.annotate(job, annotation)
}

func (s *Server) annotate(job *github.Job, annotation github.Annotation) {
	orDefault(&annotation.Level, "failure")
	orDefault(&annotation.Path, ".github")
	s.annotations[job.CheckRunID] = first(append(s.annotations[job.CheckRunID], annotation), 50)
}

func (s *Server) addJob(r *run, job github.Job, created time.Time) github.Job {
	orDefault(&job.ID, s.nextID())
	job.CheckRunID = s.nextID()
	job.RunID, job.Attempt, job.URL = r.ID, len(r.attempts), webPage("/actions/runs/%d/job/%d", r.ID, job.ID)
	orDefault(&job.CreatedAt, created)
	orDefault(&job.StartedAt, job.CreatedAt) // even while it waits
	switch {
	case job.Conclusion != "":
		job.Status = github.Completed
		orDefault(&job.CompletedAt, job.StartedAt)
	case job.Runner != "":
		orDefault(&job.Status, github.InProgress)
	default:
		orDefault(&job.Status, github.Queued)
	}
	assignRunner(&job)
	r.attempts[job.Attempt-1] = append(r.jobs(), job)
	s.annotations[job.CheckRunID] = nil
	return job
}

func (s *Server) finishJob(r *run, job *github.Job, conclusion string, annotations ...string) {
	job.Status, job.Conclusion, job.CompletedAt, r.UpdatedAt = github.Completed, conclusion, s.now, s.now
	if r.Status == github.Queued {
		r.Status = github.InProgress
	}
	assignRunner(job)
	for _, message := range annotations {
		s.annotate(job, github.Annotation{Message: message})
	}
}

// assignRunner names a runner for a job that cannot have got so far without one.
func assignRunner(job *github.Job) {
	if job.Status == github.InProgress || slices.Contains([]string{github.Success, github.Failure, github.TimedOut}, job.Conclusion) {
		orDefault(&job.Runner, "runner-1")
	}
}

func (s *Server) mustJob(runID int64, name string) (*run, *github.Job) {
	r := s.mustRun(runID)
	var job *github.Job
	if i := slices.IndexFunc(r.jobs(), func(job github.Job) bool { return job.Name == name }); i >= 0 {
		job = &r.jobs()[i]
	}
	return r, must(s, job, "job", name)
}

func (c *call) listJobs(r *run) reply {
	attempts := r.attempts[len(r.attempts)-1:]
	if len(c.args) > 1 {
		attempt := int(c.number(1))
		if attempt < 1 || attempt > len(r.attempts) {
			return notFound()
		}
		attempts = r.attempts[attempt-1 : attempt]
	} else if c.query.Get("filter") == "all" {
		attempts = r.attempts
	}
	jobs := slices.Concat(attempts...)
	if c.quirks.CarriedJobsMissing {
		jobs = slices.DeleteFunc(jobs, github.Job.CarriedOver)
	}
	return ok(object{"total_count": len(jobs), "jobs": page(c, jobs, func(job github.Job) object { return c.view.job(&r.Run, job) })})
}

func (c *call) listAnnotations() reply {
	annotations, found := c.annotations[c.number(0)]
	if !found {
		return notFound()
	}
	return ok(page(c, annotations, c.view.annotation))
}
