package doctor

import (
	"maps"
	"path"
	"slices"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/project/scaffold"
)

const runInit = `Run "shardline init", and merge the result into %s.`

func checkWorkflows(f *Facts) Findings {
	findings := Findings{checkConfig(f)}
	for _, file := range slices.Sorted(maps.Keys(f.Files)) {
		workflow := scaffold.Workflow{Path: file, Want: f.Workflows[file], Have: f.Files[file].Value}
		switch {
		case workflow.Want != "":
			findings = append(findings, checkWorkflow(f, workflow)...)
		case workflow.Generated():
			findings = append(findings, about(file).problem("it still runs, and the configuration no longer has it").
				fix("Delete it from %s.", f.Repository.DefaultBranch))
		}
	}
	return findings
}

func checkConfig(f *Facts) Finding {
	file, subject, branch := f.Files[f.ConfigPath], about(f.ConfigPath), f.Repository.DefaultBranch
	switch {
	case file.notFound():
		return subject.problem("it is not on %s", branch).fix("Commit it, and merge it into %s.", branch)
	case file.Err != nil:
		return subject.cannotRead(file.Err, f.Repository.URL)
	case file.Value != f.ConfigText:
		return subject.problem("the one on %s differs from this checkout's, which the other findings go by", branch).
			fix("Merge your change, or run doctor in an up-to-date checkout of %s.", branch)
	default:
		return subject.ok("the one on %s is the same as this checkout's", branch)
	}
}

// checkWorkflow returns what is wrong with a workflow's text and with its state, or else one good finding.
func checkWorkflow(f *Facts, workflow scaffold.Workflow) Findings {
	subject, branch := about(workflow.Path), f.Repository.DefaultBranch
	if f.Files[workflow.Path].notFound() {
		return Findings{subject.problem("it is not on %s", branch).fix(runInit, branch)}
	}
	text, state := checkText(f, workflow), checkState(f, workflow.Path)
	if text.Status == OK && state.Status == OK {
		return Findings{subject.ok("%s, and %s", text.Message, state.Message)}
	}
	return slices.DeleteFunc(Findings{text, state}, func(finding Finding) bool { return finding.Status == OK })
}

func checkText(f *Facts, workflow scaffold.Workflow) Finding {
	subject, branch, err := about(workflow.Path), f.Repository.DefaultBranch, f.Files[workflow.Path].Err
	stale := subject.problem("the one on %s is from another configuration or release", branch)
	switch {
	case err != nil:
		return subject.cannotRead(err, f.Repository.URL)
	case workflow.Stale() && workflow.Edited():
		return stale.fix(`Run "shardline init --force", repeat your edits, and merge the result into %s.`, branch)
	case workflow.Stale():
		return stale.fix(runInit, branch)
	case workflow.Edited():
		return subject.ok("it is current but for edits of its own")
	default:
		return subject.ok("it is current")
	}
}

var whyDisabled = map[string]string{
	github.WorkflowDisabledManually:   "somebody has disabled it",
	github.WorkflowDisabledInactivity: "GitHub has disabled it after 60 days without activity",
	github.WorkflowDisabledFork:       "GitHub has disabled it, because the repository is a fork",
}

func checkState(f *Facts, file string) Finding {
	subject, page := about(file), f.page("actions/workflows/"+path.Base(file))
	state := github.WorkflowDeleted
	for _, listed := range f.WorkflowStates.Value {
		if listed.Path == file && state == github.WorkflowDeleted {
			state = listed.State
		}
	}

	switch {
	case state == github.WorkflowActive:
		return subject.ok("enabled")
	case whyDisabled[state] != "":
		return subject.problem("%s", whyDisabled[state]).fix(`Choose "Enable workflow" at %s.`, page)
	case state != github.WorkflowDeleted:
		return subject.unknown("its state is %s", state).fix("Look at %s.", page)
	case f.WorkflowStates.Err != nil:
		return subject.cannotRead(f.WorkflowStates.Err, page)
	case f.Files[file].Err != nil: // then the file itself may be what is missing
		return subject.unknown("GitHub does not list it as a workflow").fix("Look at %s.", page)
	default:
		return subject.problem("GitHub does not list it as a workflow").
			fix("See that Actions is turned on at %s, then push a change to the file.", f.page("actions"))
	}
}
