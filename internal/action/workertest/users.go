package workertest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/workflows"
)

// This file is what users and the clock do. Each call fires its events and returns.

const defaultRef = "refs/heads/" + githubtest.DefaultBranch

// OpenPull opens a pull request from a branch of the repository itself.
func (p *Project) OpenPull(changes Files, labels ...string) github.PullRequest {
	return p.OpenPullAs(github.PullRequest{Labels: labels}, changes)
}

// OpenPullAs opens a pull request with the given fields, such as Fork, Draft or Author.
func (p *Project) OpenPullAs(pull github.PullRequest, changes Files) github.PullRequest {
	pull.HeadBranch = fmt.Sprint("change-", strings.Count(p.git("branch"), "\n")+1)
	p.git("branch", pull.HeadBranch)
	pull.HeadSHA = p.commitOn(pull.HeadBranch, changes)
	return p.firePull(p.Hub.AddPull(pull, nil).Number, "opened")
}

// Push adds a commit to a pull request.
func (p *Project) Push(number int, changes Files) github.PullRequest {
	head := p.commitOn(p.Hub.Pull(number).HeadBranch, changes)
	p.Hub.UpdatePull(number, func(pull *github.PullRequest) { pull.HeadSHA = head })
	return p.firePull(number, "synchronize")
}

// Label adds a label to a pull request, as the maintainer.
func (p *Project) Label(number int, label string) {
	p.Hub.UpdatePull(number, func(pull *github.PullRequest) { pull.Labels = append(pull.Labels, label) })
	event := p.Hub.PullEvent(number, "labeled")
	event.Label, event.Sender = label, githubtest.User("maintainer")
	p.Fire(event)
}

// Comment comments on a pull request.
func (p *Project) Comment(number int, login, body string) github.Comment {
	comment := p.Hub.AddComment(number, login, body)
	p.Fire(p.Hub.CommentEvent(comment.ID))
	return comment
}

// Merge squashes a pull request onto the default branch, and returns that commit.
func (p *Project) Merge(number int) string {
	pull := p.Hub.Pull(number)
	p.git("merge", "-q", "--squash", pull.HeadSHA)
	merged := p.Commit(fmt.Sprintf("%s (#%d)", pull.Title, number), nil)
	now := p.Hub.Now()
	p.Hub.UpdatePull(number, func(pull *github.PullRequest) {
		pull.Open, pull.MergedAt, pull.MergeSHA = false, now, merged
	})
	p.Fire(p.Hub.PullEvent(number, "closed"))
	return merged
}

// Commit pushes a commit to the default branch, and returns it.
func (p *Project) Commit(message string, changes Files) string {
	before := p.Hub.Tip(githubtest.DefaultBranch)
	p.Write(changes)
	after := p.commit(githubtest.DefaultBranch, message)
	p.Fire(github.Event{Name: "push", Ref: defaultRef, BaseSHA: before, HeadSHA: after})
	return after
}

// Queue puts a pull request into the merge queue.
func (p *Project) Queue(number int) {
	base := p.Hub.Tip(githubtest.DefaultBranch)
	ref := fmt.Sprintf("refs/heads/gh-readonly-queue/%s/pr-%d-%s", githubtest.DefaultBranch, number, base)
	head := p.testMerge(ref, p.Hub.Pull(number).HeadSHA)
	p.Fire(github.Event{Name: "merge_group", Action: "checks_requested", Ref: ref, BaseSHA: base, HeadSHA: head})
}

// Schedule starts the workflow of a pipeline, or one such as [workflows.Watch], as its first cron line would.
func (p *Project) Schedule(name string) {
	p.t.Helper()
	parsed, err := p.readWorkflow(defaultRef, workflowPath(name))
	must(p.t, err)
	var lines []struct{ Cron string }
	if json.Unmarshal(parsed.On["schedule"], &lines) != nil {
		p.t.Fatalf("the workflow %s has no schedule", name)
	}
	p.Fire(github.Event{Name: "schedule", Schedule: lines[0].Cron, Ref: workflowPath(name)})
}

// Dispatch starts a workflow on the default branch, through the API, as the maintainer.
func (p *Project) Dispatch(name string, inputs map[string]string) {
	p.t.Helper()
	body, err := json.Marshal(object{"ref": githubtest.DefaultBranch, "inputs": inputs})
	must(p.t, err)
	address := fmt.Sprintf("%s/repos/%s/actions/workflows/%s/dispatches",
		p.Hub.URL(), githubtest.Repository, workflows.File(name))
	request, err := http.NewRequest(http.MethodPost, address, bytes.NewReader(body))
	must(p.t, err)
	request.Header.Set("Authorization", "Bearer "+p.Hub.AddToken("maintainer"))
	response, err := p.Hub.RoundTrip(request)
	must(p.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		refusal, _ := io.ReadAll(response.Body)
		p.t.Fatalf("the dispatch of %s was refused: %s", name, refusal)
	}
}

// RerunFailed presses "Re-run failed jobs" as the maintainer, and waits for that attempt to end.
func (p *Project) RerunFailed(run *Run) *Run {
	p.t.Helper()
	must(p.t, p.Hub.RerunFailedJobs(run.ID, "maintainer"))
	return p.next(run.Path).Wait()
}

// Fire delivers an event that has no call of its own, such as the one that p.Hub.EditComment returns.
func (p *Project) Fire(event github.Event) {
	p.notify(githubtest.Notice{Kind: githubtest.EventFired, Event: event})
}

func (p *Project) firePull(number int, action string) github.PullRequest {
	base := p.Hub.Tip(githubtest.DefaultBranch)
	merge := p.testMerge(pullRef(number), p.Hub.Pull(number).HeadSHA)
	p.Hub.UpdatePull(number, func(pull *github.PullRequest) { pull.BaseSHA, pull.MergeSHA = base, merge })
	p.Fire(p.Hub.PullEvent(number, action))
	return p.Hub.Pull(number)
}

func pullRef(number int) string { return fmt.Sprintf("refs/pull/%d/merge", number) }

func (p *Project) git(args ...string) string { return testenv.Git(p.t, p.Root, args...) }
