package workertest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

// This file turns what happens on the stand-in GitHub into attempts.

// Only lets events start just the named workflows: pipelines, or those such as [workflows.Watch].
// A dispatch, a schedule or a re-run still starts any.
func (p *Project) Only(names ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.only = []string{}
	for _, name := range names {
		p.only = append(p.only, workflowPath(name))
	}
}

func (p *Project) enabled(file string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.only == nil || slices.Contains(p.only, file)
}

// listen handles notices, one at a time and in order, until the test ends.
func (p *Project) listen() {
	p.ctx, p.abandon = context.WithCancel(context.Background())
	p.Hub.GoLive(p.notify)
	go func() {
		for notice := range p.notices {
			if p.ctx.Err() == nil {
				p.ok(p.handle(notice))
			}
			p.busy.Add(-1)
		}
	}()
	p.t.Cleanup(func() {
		p.abandon()
		for p.busy.Load() > 0 {
			time.Sleep(pollInterval)
		}
		close(p.notices)
		if p.t.Failed() {
			p.printAttempts()
		}
	})
}

func (p *Project) notify(notice githubtest.Notice) {
	if p.ctx.Err() == nil {
		p.busy.Add(1)
		p.notices <- notice
	}
}

func (p *Project) handle(notice githubtest.Notice) error {
	switch notice.Kind {
	case githubtest.RunDispatched:
		run := p.Hub.Run(notice.RunID)
		parsed, err := p.readWorkflow(run.HeadSHA, run.Path)
		if err != nil {
			return err
		}
		if parsed.On["workflow_dispatch"] == nil {
			return fmt.Errorf("%s was dispatched, and has no workflow_dispatch", run.Path)
		}
		p.start(run, p.newTrigger(notice.Event, notice.Event.Ref, run.HeadSHA), parsed, nil)
	case githubtest.RunRestarted:
		earlier := p.latest(notice.RunID)
		p.start(p.Hub.Run(notice.RunID), earlier.trigger, earlier.workflow, earlier)
	case githubtest.CancelAsked:
		p.latest(notice.RunID).cancel(cancellation("The run was canceled by @" + notice.Event.Sender.Login + "."))
	case githubtest.EventFired:
		return p.deliver(notice.Event)
	}
	return nil
}

func (p *Project) latest(runID int64) (found *attempt) {
	for _, a := range p.allAttempts() {
		if a.run.ID == runID {
			found = a
		}
	}
	return found
}

// trigger is what all attempts of a run have in common.
type trigger struct {
	event    github.Event
	payload  json.RawMessage
	ref, sha string
}

func (p *Project) newTrigger(event github.Event, ref, commit string) trigger {
	return trigger{event, p.Hub.Payload(event), ref, commit}
}

func (p *Project) deliver(event github.Event) error {
	run := github.Run{HeadSHA: p.Hub.Tip(githubtest.DefaultBranch)}
	ref, commit := defaultRef, run.HeadSHA
	switch event.Name {
	case "pull_request":
		pull := *event.PullRequest
		run, ref, commit = githubtest.PullRun(pull), pullRef(pull.Number), pull.MergeSHA
	case "push", "merge_group":
		ref, commit = event.Ref, event.HeadSHA
		run = github.Run{HeadSHA: commit, HeadBranch: strings.TrimPrefix(ref, "refs/heads/")}
	}
	run.Event, run.Actor, run.Status = event.Name, cmp.Or(event.Sender, run.Actor), github.Queued
	all, err := p.readWorkflows(commit)
	for _, file := range slices.Sorted(maps.Keys(all)) {
		// Schedule puts the workflow's path in Ref.
		if event.Name == "schedule" && event.Ref == file || p.enabled(file) && all[file].listensTo(event) {
			run.Path, run.Name = file, all[file].Name
			p.start(p.Hub.AddRun(run), p.newTrigger(event, ref, commit), all[file], nil)
		}
	}
	return err
}

// listensTo knows the filters types, branches and workflows.
func (w *workflow) listensTo(event github.Event) bool {
	var filter struct{ Types, Branches, Workflows []string }
	if json.Unmarshal(w.On[event.Name], &filter) != nil {
		return false
	}
	branch := strings.TrimPrefix(event.Ref, "refs/heads/")
	switch event.Name {
	case "pull_request":
		branch = event.PullRequest.BaseBranch
		if filter.Types == nil {
			filter.Types = []string{"opened", "synchronize", "reopened"}
		}
	case "merge_group":
		branch = githubtest.DefaultBranch
	case "workflow_run":
		branch = event.Run.HeadBranch
		if !slices.Contains(filter.Workflows, event.Run.Name) {
			return false
		}
	}
	matches := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, branch) }
	return (filter.Types == nil || slices.Contains(filter.Types, event.Action)) &&
		(filter.Branches == nil || slices.ContainsFunc(filter.Branches, matches))
}
