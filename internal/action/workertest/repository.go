package workertest

import (
	"encoding/json"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/workflows"
)

// This file keeps the git repository and the stand-in GitHub in step.

const workflowFolder = ".github/workflows/"

func workflowPath(name string) string { return workflowFolder + workflows.File(name) }

// commit commits the work tree.
func (p *Project) commit(branch, message string) string {
	sha := testenv.Commit(p.t, p.Root, message)
	p.publish(branch, message)
	if branch == githubtest.DefaultBranch {
		p.publishWorkflows(sha)
	}
	return sha
}

func (p *Project) commitOn(branch string, changes Files) string {
	p.git("checkout", "-q", branch)
	defer p.git("checkout", "-q", githubtest.DefaultBranch)
	p.Write(changes)
	return p.commit(branch, "Change "+branch)
}

// testMerge makes the commit that GitHub tests: a head merged into the default branch.
func (p *Project) testMerge(ref, head string) string {
	p.git("checkout", "-q", "--detach")
	defer p.git("checkout", "-q", githubtest.DefaultBranch)
	p.git("merge", "-q", "--no-ff", "--no-edit", head)
	p.git("update-ref", ref, "HEAD")
	return p.publish(strings.TrimPrefix(ref, "refs/heads/"), "Merge "+head)
}

// publish gives the stand-in the commit that is checked out, under the same id.
func (p *Project) publish(branch, message string) string {
	ids, files := strings.Fields(p.git("log", "-1", "--format=%H %P")), Files{}
	for name := range strings.SplitSeq(strings.TrimSuffix(p.git("ls-files", "-z"), "\x00"), "\x00") {
		files[name] = p.Read(name)
	}
	return p.Hub.AddCommit(branch, github.Commit{SHA: ids[0], Parents: ids[1:], Message: message}, files).SHA
}

// publishWorkflows lets the stand-in take dispatches.
func (p *Project) publishWorkflows(commit string) {
	p.t.Helper()
	all, err := p.readWorkflows(commit)
	must(p.t, err)
	for file, parsed := range all {
		p.Hub.AddWorkflow(githubtest.Workflow{
			File: path.Base(file), Name: parsed.Name,
			Inputs: slices.AppendSeq([]string{}, maps.Keys(parsed.inputs("workflow_dispatch", nil))),
			RunName: func(given map[string]string) (title string) {
				contexts := object{"inputs": parsed.dispatchInputs(given), "vars": p.Vars, "github": object{}}
				p.ok(p.parser.evaluate(parsed.Tokens["run-name"], contexts, nil, &title))
				return title
			},
		})
	}
}

// readWorkflows returns a commit's workflows by their paths.
func (p *Project) readWorkflows(commit string) (map[string]*workflow, error) {
	listing, err := output(exec.Command("git", "-C", p.Root, "ls-tree", "--name-only", commit, workflowFolder))
	if err != nil {
		return nil, err
	}
	all := map[string]*workflow{}
	for file := range strings.FieldsSeq(listing) {
		all[file], err = p.readWorkflow(commit, file)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (p *Project) readWorkflow(commit, file string) (*workflow, error) {
	text, err := output(exec.Command("git", "-C", p.Root, "show", commit+":"+file))
	if err != nil {
		return nil, err
	}
	return p.parser.parse(file, text)
}

// inputs returns the context "inputs" of a dispatch or a call: what was given, over the defaults.
func (w *workflow) inputs(event string, given object) object {
	var declared struct {
		Inputs map[string]struct {
			Type    string
			Default any
		}
	}
	_ = json.Unmarshal(w.On[event], &declared) // without the event there are no inputs
	values := object{}
	for name, input := range declared.Inputs {
		value, found := given[name]
		if !found {
			value = input.Default
		}
		if input.Type == "boolean" {
			value = value == true || value == "true"
		}
		values[name] = value
	}
	return values
}

func (w *workflow) dispatchInputs(given map[string]string) object {
	values := object{}
	for name, value := range given {
		values[name] = value
	}
	return w.inputs("workflow_dispatch", values)
}
