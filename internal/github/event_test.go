package github_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/testenv"
)

func lookUp(env ...string) func(string) string {
	return func(name string) string {
		for _, pair := range env {
			if value, found := strings.CutPrefix(pair, name+"="); found {
				return value
			}
		}
		return ""
	}
}

func readEvent(name, path string) (github.Event, error) {
	return github.ReadEvent(lookUp("GITHUB_EVENT_NAME="+name, "GITHUB_EVENT_PATH="+path))
}

func TestEventsArriveAsTheyWereSent(t *testing.T) {
	w := populate(t)
	labeled := w.PullEvent(w.fork.Number, "labeled")
	labeled.Label = "run-ci"
	for _, event := range []github.Event{
		w.CommentEvent(w.comment.ID), w.EditComment(w.comment.ID, "maintainer", "/cancel-ci"), labeled, w.RunEvent(w.run.ID),
		{Name: "push", Ref: "refs/heads/main", BaseSHA: "a1", HeadSHA: "b2"},
		{Name: "push", Ref: "refs/heads/new", HeadSHA: "b2"},
		{Name: "merge_group", Action: "checks_requested", Ref: "refs/heads/gh-readonly-queue/main/pr-1-a1", BaseSHA: "a1", HeadSHA: "b2"},
		{Name: "workflow_dispatch", Ref: "refs/heads/main", Inputs: map[string]string{"tests": "a.py"}},
		{Name: "schedule", Schedule: "0 * * * *"},
	} {
		if event.Sender.Login == "" {
			event.Sender, event.Repository = labeled.Sender, labeled.Repository
		}
		same(t, value(github.ReadEvent(lookUp(w.EventEnv(event)...))), event)
	}
}

func TestGitHubsSampleEvents(t *testing.T) {
	pull := func(e github.Event) bool {
		return e.PullRequest.Number > 0 && !e.PullRequest.Fork && len(e.HeadSHA) == 40
	}
	for sample, holds := range map[string]func(github.Event) bool{
		"issue_comment.created": func(e github.Event) bool {
			return !e.Issue.IsPullRequest && e.Comment.Body != "" && e.PreviousBody == nil
		},
		"issue_comment.created.on-pr.derived":       func(e github.Event) bool { return e.Issue.IsPullRequest && e.Comment.Issue == e.Issue.Number },
		"issue_comment.edited":                      func(e github.Event) bool { return e.Action == "edited" && *e.PreviousBody != "" },
		"merge_group.checks_requested":              func(e github.Event) bool { return len(e.BaseSHA+e.HeadSHA) == 80 && strings.Contains(e.Ref, "queue") },
		"pull_request.opened":                       pull,
		"pull_request.synchronize":                  pull,
		"pull_request.labeled":                      func(e github.Event) bool { return pull(e) && e.Label != "" },
		"push":                                      func(e github.Event) bool { return len(e.HeadSHA) == 40 && strings.HasPrefix(e.Ref, "refs/heads/") },
		"workflow_dispatch":                         func(e github.Event) bool { return e.Ref != "" && len(e.Inputs) == 0 },
		"workflow_run.completed":                    func(e github.Event) bool { return e.Run.Conclusion == github.Success && e.Run.PullRequests == nil },
		"workflow_run.completed.with-pull-requests": func(e github.Event) bool { return len(e.Run.PullRequests) == 1 },
	} {
		name, _, _ := strings.Cut(sample, ".")
		event := value(readEvent(name, testenv.Shared(t, "github/events/"+sample+".json")))
		if !holds(event) || event.Sender.Login == "" || event.Repository.DefaultBranch == "" {
			t.Errorf("%s was read as %+v", sample, event)
		}
	}
}

func TestOddEvents(t *testing.T) {
	path := filepath.Join(t.TempDir(), "event.json")
	read := func(name, payload string) (github.Event, error) {
		succeeds(t, os.WriteFile(path, []byte(payload), 0o600))
		return readEvent(name, path)
	}
	inputs := value(read("workflow_dispatch", `{"inputs": {"all": true, "n": 10000000, "none": null}}`)).Inputs
	same(t, inputs, map[string]string{"all": "true", "n": "10000000", "none": ""})
	same(t, value(read("pull_request", `{"pull_request": {"head": {"repo": null}}}`)).PullRequest.Fork, true)
	intoAFork := `{"workflow_run": {"pull_requests": [{"number": 1, "head": {"repo": {"id": 1}}, "base": {"repo": {"id": 2}}}]}}`
	same(t, value(read("workflow_run", intoAFork)).Run.PullRequests, nil)
	same(t, value(read("release", `{"action": "published"}`)).Action, "published")
	for want, err := range map[string]error{
		"GITHUB_EVENT_NAME and": errorOf(readEvent("", "")),
		"GITHUB_EVENT_PATH: ":   errorOf(readEvent("push", path+".missing")),
		"is no push event":      errorOf(read("push", "{")),
		`lacks "comment"`:       errorOf(read("issue_comment", `{"issue": {}}`)),
		`lacks "pull_request"`:  errorOf(read("pull_request", "{}")),
		`lacks "workflow_run"`:  errorOf(read("workflow_run", "null")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhichAttemptsFireAnEvent(t *testing.T) {
	count := func(quirks githubtest.Quirks) (fired []int) {
		w := populate(t)
		w.SetQuirks(quirks)
		finish := func(id int64) {
			w.TakeRunEvents()
			w.FinishRun(id, "")
			fired = append(fired, len(w.TakeRunEvents()))
		}
		for _, login := range []string{"maintainer", github.ActionsBot} {
			succeeds(t, w.Rerun(w.run.ID, login))
			finish(w.run.ID)
		}
		finish(value(w.Client().Dispatch(t.Context(), "pr.yml", "main", nil)).RunID)
		return fired
	}
	same(t, count(githubtest.Quirks{}), []int{1, 0, 0})
	same(t, count(githubtest.Quirks{PersonRerunFiresNoEvent: true, TokenRerunFiresEvent: true, TokenDispatchFiresEvent: true}), []int{0, 1, 1})
}
