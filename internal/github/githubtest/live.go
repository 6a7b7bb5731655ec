package githubtest

import (
	"net/http"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/github"
)

// This file joins the stand-in to something that really runs jobs.

// NoticeKind says what a [Notice] asks for.
type NoticeKind int

// The kinds of notices.
const (
	EventFired    NoticeKind = iota // start the workflows that listen to Event
	RunDispatched                   // start RunID, which is new, on Event
	RunRestarted                    // start RunID's new attempt, which so far holds the jobs that it carries over
	CancelAsked                     // stop RunID for Event.Sender, then call FinishRun
)

// Notice is something that GitHub would act on by starting or stopping jobs.
type Notice struct {
	Kind  NoticeKind
	RunID int64
	Event github.Event
}

type live struct {
	notify   func(Notice)
	lastTick time.Time
	needs    map[int64]map[string][]string // by run and job name
	logs     map[int64]string              // by job id
}

// GoLive leaves the starting and stopping of jobs to the caller, and lets the clock run from the real time on.
// Besides runs that end, only comments and labels that come through the API fire events, and not with a workflow's
// token. notify must not block or use the Server.
func (s *Server) GoLive(notify func(Notice)) {
	defer s.lock()()
	s.live = &live{notify, time.Now(), map[int64]map[string][]string{}, map[int64]string{}}
	s.now = s.live.lastTick.UTC()
}

// AddDependentJob is like AddJob. A re-run that repeats one of the jobs named in needs repeats this one too.
func (s *Server) AddDependentJob(runID int64, job github.Job, needs []string) github.Job {
	defer s.lock()()
	if s.live.needs[runID] == nil {
		s.live.needs[runID] = map[string][]string{}
	}
	s.live.needs[runID][job.Name] = needs
	return s.addJob(s.mustRun(runID), job, s.now)
}

// SetLog stores a job's log, which is otherwise missing as after a lost runner.
func (s *Server) SetLog(jobID int64, log string) {
	defer s.lock()()
	s.live.logs[jobID] = log
}

// Annotations returns a job's annotations.
func (s *Server) Annotations(job github.Job) []github.Annotation {
	defer s.lock()()
	return slices.Clone(s.annotations[job.CheckRunID])
}

// Allows reports whether a token is valid and has a permission such as "contents: read".
func (s *Server) Allows(secret, permission string) bool {
	defer s.lock()()
	found, valid := s.tokens[secret]
	return valid && found.allows(permission)
}

// Revoke ends the life of tokens for the API or the artifact service, as the end of their job does.
func (s *Server) Revoke(secrets ...string) {
	defer s.lock()()
	for _, secret := range secrets {
		delete(s.tokens, secret)
		delete(s.results.jobs, secret)
	}
}

func (s *Server) tick() {
	if s.live != nil {
		now := time.Now()
		s.now, s.live.lastTick = s.now.Add(now.Sub(s.live.lastTick)), now
	}
}

func (s *Server) notify(kind NoticeKind, runID int64, event github.Event) {
	if s.live != nil {
		s.live.notify(Notice{kind, runID, event})
	}
}

// fire reports what a call has done, unless a workflow's token made the call.
func (c *call) fire(event github.Event) {
	if c.token.login != github.ActionsBot {
		c.notify(EventFired, 0, event)
	}
}

func (c *call) fireLabeled(t *thread, label string) {
	if t.isPull {
		event := newEvent("pull_request", "labeled", c.user())
		event.PullRequest, event.Label = new(t.pull()), label
		c.fire(event)
	}
}

func (s *Server) jobNeeds(r *run, job, other string) bool {
	if s.live != nil {
		return slices.Contains(s.live.needs[r.ID][job], other)
	}
	return r.workflow.needs(job, other)
}

func (c *call) redirectToLog() reply {
	if c.live == nil || c.live.logs[c.number(0)] == "" {
		return notFound()
	}
	c.header.Set("Location", signedBlob(c.results.url()+logsPath, c.number(0)))
	return reply{status: http.StatusFound}
}
