package workertest

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

// cancellation is the cause of a cancel, in the words of GitHub's annotation.
type cancellation string

func (c cancellation) Error() string { return string(c) }

// attempt is one attempt of a workflow run.
type attempt struct {
	*Project
	trigger
	run      github.Run // as it was at the start
	workflow *workflow
	carried  map[string]*Job // by name

	cancelled context.Context
	cancel    context.CancelCauseFunc
	done      chan struct{}
	handedOut bool // by Next; under Project.mu

	jobsMu sync.Mutex
	jobs   []*Job // those that have ended, in that order
	ended  github.Run
}

func (p *Project) start(run github.Run, t trigger, w *workflow, earlier *attempt) {
	a := &attempt{Project: p, trigger: t, run: run, workflow: w, carried: map[string]*Job{}, done: make(chan struct{})}
	a.cancelled, a.cancel = context.WithCancelCause(p.ctx)
	if earlier != nil {
		a.carry(earlier)
	}
	root := &call{attempt: a, workflow: w, inputs: object{}, secrets: p.Secrets, permissions: w.Tokens["permissions"]}
	if t.event.Name == "workflow_dispatch" {
		root.inputs = w.dispatchInputs(t.event.Inputs)
	}
	if run.Fork {
		root.secrets = nil
	}
	turn := p.enterGroup(w.Tokens["concurrency"], root.contexts(), a.cancel)
	if !turn.hasCome() {
		p.Hub.UpdateRun(run.ID, func(run *github.Run) { run.Status = "pending" })
	}
	p.mu.Lock()
	p.attempts = append(p.attempts, a)
	p.mu.Unlock()
	p.busy.Add(1)
	go func() {
		defer p.busy.Add(-1)
		defer turn.leave()
		var result outcome
		if turn.wait(a.cancelled) {
			p.Hub.UpdateRun(run.ID, func(run *github.Run) { run.Status = github.Queued })
			result = root.runJobs()
		}
		a.finish(result.result)
	}()
}

// carry takes over the jobs that the stand-in has put into the new attempt.
func (a *attempt) carry(earlier *attempt) {
	<-earlier.done
	kept := a.Hub.Jobs(a.run.ID)
	for _, job := range earlier.endedJobs() {
		if at := slices.IndexFunc(kept, func(other github.Job) bool { return other.Name == job.Name }); at >= 0 {
			copied := *job
			copied.Job = kept[at]
			a.carried[job.Name], a.jobs = &copied, append(a.jobs, &copied)
		}
	}
}

func (a *attempt) finish(conclusion string) {
	if a.cancelled.Err() != nil {
		conclusion = github.Cancelled
	}
	// Taken before the run ends on the stand-in, where a re-run may follow at once.
	a.ended = a.Hub.Run(a.run.ID)
	a.ended.Status, a.ended.Conclusion = github.Completed, conclusion
	a.Hub.FinishRun(a.run.ID, conclusion)
	close(a.done)
}

func (a *attempt) endedJobs() []*Job {
	a.jobsMu.Lock()
	defer a.jobsMu.Unlock()
	return slices.Clone(a.jobs)
}

// endJob ends a job on the stand-in, and keeps it for the test and for later attempts.
func (a *attempt) endJob(job *Job, conclusion string, annotations ...string) {
	a.Hub.FinishJob(a.run.ID, job.Name, conclusion, annotations...)
	a.Hub.UpdateJob(a.run.ID, job.Name, func(shown *github.Job) { job.Job = *shown })
	job.Annotations = a.Hub.Annotations(job.Job)
	a.jobsMu.Lock()
	defer a.jobsMu.Unlock()
	a.jobs = append(a.jobs, job)
}

func (a *attempt) githubContext() object {
	owner, _, _ := strings.Cut(githubtest.Repository, "/")
	values := object{
		"repository": githubtest.Repository, "repository_owner": owner,
		"server_url": a.services.serverURL, "api_url": a.Hub.URL(), "retention_days": "90",
		"event_name": a.event.Name, "event": a.payload, "sha": a.sha, "head_ref": "", "base_ref": "",
		"ref": a.ref, "ref_name": strings.SplitN(a.ref, "/", 3)[2], "ref_type": "branch",
		"workflow": a.workflow.Name, "workflow_sha": a.sha,
		"workflow_ref": path.Join(githubtest.Repository, a.run.Path) + "@" + a.ref,
		"run_id":       fmt.Sprint(a.run.ID), "run_number": fmt.Sprint(a.run.Number),
		"run_attempt": fmt.Sprint(a.run.Attempt),
		"actor":       a.run.Actor.Login, "triggering_actor": a.run.TriggeringActor.Login,
	}
	if a.event.Name == "pull_request" {
		values["head_ref"], values["base_ref"] = a.event.PullRequest.HeadBranch, a.event.PullRequest.BaseBranch
	}
	return values
}
