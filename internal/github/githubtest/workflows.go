package githubtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shardline/shardline/internal/github"
)

// Workflow describes a workflow file. A run of one that was never added brings a plain one into being.
// Jobs are named here by the start of their names, so that one entry covers a matrix.
type Workflow struct {
	File     string // such as pr.yml
	Name     string
	Disabled bool
	Needs    map[string][]string // a partial re-run also repeats the jobs that need a repeated one
	Always   []string            // jobs that outlive a cancel, and keep the run in progress until FinishRun

	Inputs  []string                              // that a dispatch may give; nil: any
	RunName func(inputs map[string]string) string // a dispatched run's Title; must not use the Server
	Jobs    []github.Job                          // that a dispatched run starts with
}

// Dispatch is a workflow_dispatch that was accepted.
type Dispatch struct {
	Workflow, Ref string
	Inputs        map[string]string
	RunID         int64
}

type workflow struct {
	Workflow
	id   int64
	runs int
}

// AddWorkflow adds or replaces a workflow, which can then be dispatched.
func (s *Server) AddWorkflow(w Workflow) {
	defer s.lock()()
	added := s.workflow(w.File)
	orDefault(&w.Name, added.Name)
	added.Workflow = w
}

// Dispatches returns the accepted dispatches, in order.
func (s *Server) Dispatches() []Dispatch {
	defer s.lock()()
	return slices.Clone(s.dispatches)
}

func (s *Server) workflow(file string) *workflow {
	if s.workflows[file] == nil {
		s.workflows[file] = &workflow{Workflow: Workflow{File: file, Name: strings.TrimSuffix(file, ".yml")}, id: s.nextID()}
	}
	return s.workflows[file]
}

func (w *workflow) needs(job, other string) bool {
	for start, needed := range w.Needs {
		if strings.HasPrefix(job, start) && startsWithAny(other, needed) {
			return true
		}
	}
	return false
}

func startsWithAny(name string, starts []string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(name, start) })
}

func (c *call) postDispatch() reply {
	var request struct {
		Ref     string
		Inputs  map[string]string
		Details bool `json:"return_run_details"`
	}
	w := c.workflows[c.args[0]]
	if w == nil {
		return notFound()
	}
	if !c.decode(&request) {
		return invalid("Invalid request.")
	}
	branch := strings.TrimPrefix(request.Ref, "refs/heads/")
	if c.branches[branch] == "" || strings.Contains(branch, ":") {
		return invalid("No ref found for: " + request.Ref)
	}
	if problem := c.dispatchProblem(w, request.Inputs); problem != "" {
		return invalid(problem)
	}
	started := github.Run{Path: w.File, Event: "workflow_dispatch", HeadBranch: branch, Actor: c.user(), Status: github.Queued}
	if w.RunName != nil {
		started.Title = w.RunName(request.Inputs)
	}
	added := c.addRun(started, w.Jobs)
	c.dispatches = append(c.dispatches, Dispatch{w.File, request.Ref, request.Inputs, added.ID})
	event := newEvent("workflow_dispatch", "", c.user())
	event.Ref, event.Inputs = "refs/heads/"+branch, request.Inputs
	c.notify(RunDispatched, added.ID, event)
	if !request.Details || c.quirks.EnterpriseServer {
		return reply{status: http.StatusNoContent}
	}
	return ok(object{"workflow_run_id": added.ID, "run_url": c.view.address("/actions/runs/%d", added.ID), "html_url": added.URL})
}

func (s *Server) dispatchProblem(w *workflow, inputs map[string]string) string {
	most := 25
	if s.quirks.EnterpriseServer {
		most = 10
	}
	unexpected := slices.DeleteFunc(slices.Sorted(maps.Keys(inputs)), func(name string) bool { return w.Inputs == nil || slices.Contains(w.Inputs, name) })
	encoded, _ := json.Marshal(inputs) // strings always encode
	switch {
	case w.Disabled:
		return "Cannot trigger a 'workflow_dispatch' on a disabled workflow"
	case len(inputs) > most:
		return fmt.Sprintf("Invalid request.\n\nNo more than %d properties are allowed; %d were supplied.", most, len(inputs))
	case len(unexpected) > 0:
		return `Unexpected inputs provided: ["` + strings.Join(unexpected, `", "`) + `"]`
	case utf8.RuneCount(encoded) > 65535:
		return "inputs are too large."
	default:
		return ""
	}
}
