package watch_test

import (
	"context"
	"time"

	"github.com/shardline/shardline/internal/ci/watch"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/workflows"
)

// watchWorkflow plays the watch workflow and its concurrency group, minute by minute, with no schedule.
type watchWorkflow struct {
	*repository
	// eachMinute is what the rest of the world does, also while a job waits.
	eachMinute func()
	// afterJob gets each job's result.
	afterJob func(error)
	// loseRunner ends the running job at once.
	loseRunner context.CancelFunc

	ready      *watchRun
	dispatches int // that have been seen
	// minute counts the minutes played, jobs the jobs started, and waited the minutes for which they stayed.
	minute, jobs, waited int
	intoMinute           time.Duration
}

type watchRun struct {
	id    int64
	event github.Event
}

func newWatchWorkflow(r *repository) *watchWorkflow {
	r.AddWorkflow(githubtest.Workflow{File: workflows.File(workflows.Watch), Inputs: []string{}})
	return &watchWorkflow{repository: r, eachMinute: func() {}, afterJob: func(err error) {
		if err != nil {
			r.t.Errorf("a job failed: %v", err)
		}
	}}
}

func (w *watchWorkflow) fire(event github.Event) {
	run := github.Run{Path: workflows.File(workflows.Watch), Event: event.Name, Actor: event.Sender, Status: "pending"}
	w.enqueue(watchRun{w.AddRun(run).ID, event})
}

func (w *watchWorkflow) enqueue(run watchRun) {
	if w.ready != nil {
		w.setStatus(w.ready.id, github.Completed, github.Cancelled)
	}
	w.ready = &run
}

func (w *watchWorkflow) setStatus(id int64, status, conclusion string) {
	now := w.Now()
	w.UpdateRun(id, func(run *github.Run) { run.Status, run.Conclusion, run.UpdatedAt = status, conclusion, now })
}

// takeEvents creates the runs that GitHub would.
func (w *watchWorkflow) takeEvents() {
	for _, dispatch := range w.Dispatches()[w.dispatches:] {
		if w.dispatches++; dispatch.Workflow == workflows.File(workflows.Watch) {
			w.enqueue(watchRun{dispatch.RunID, github.Event{Name: "workflow_dispatch", Sender: w.Run(dispatch.RunID).Actor}})
		}
	}
	for _, event := range w.TakeRunEvents() {
		if workflows.IsOwn(event.Run.Path) || event.Run.Workflow() == prFile {
			w.fire(event)
		}
	}
}

// endCommentRun plays the end of a run of the comment workflow.
func (w *watchWorkflow) endCommentRun(conclusion string) {
	run := w.AddRun(github.Run{Path: workflows.File(workflows.Comment), Event: "issue_comment", Conclusion: conclusion})
	if conclusion == github.Skipped {
		w.AddRun(github.Run{Path: workflows.File(workflows.Watch), Event: "workflow_run", Conclusion: github.Skipped})
	} else {
		w.fire(w.RunEvent(run.ID))
	}
}

func (w *watchWorkflow) passMinute() {
	w.takeEvents()
	w.Advance(time.Minute - w.intoMinute)
	w.intoMinute = 0
	w.minute++
	w.eachMinute()
	w.takeEvents()
}

// playFor stops a job that is still there at the end.
func (w *watchWorkflow) playFor(minutes int) {
	for end := w.minute + minutes; w.minute < end; {
		if w.takeEvents(); w.ready == nil {
			w.passMinute()
		} else {
			w.runJob(end)
		}
	}
}

func (w *watchWorkflow) runJob(end int) {
	run := *w.ready
	w.ready = nil
	w.jobs++
	w.setStatus(run.id, github.InProgress, "")
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	w.loseRunner = cancel
	repo := w.repo()
	repo.Sleep = func(pause time.Duration) {
		for w.intoMinute+pause >= time.Minute && ctx.Err() == nil {
			pause -= time.Minute - w.intoMinute
			w.waited++
			if w.passMinute(); w.minute >= end {
				cancel()
			}
		}
		if ctx.Err() == nil {
			w.intoMinute += pause
			w.Advance(pause)
		}
	}
	err := watch.New(repo).Wait(ctx, run.event, watch.Job{RunID: run.id, Commit: w.Run(run.id).HeadSHA, Interval: watch.PollInterval})
	if ctx.Err() == nil {
		w.afterJob(err)
	}
	w.setStatus(run.id, github.Completed, github.Success)
}
