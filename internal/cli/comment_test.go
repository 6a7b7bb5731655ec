package cli

import (
	"os"
	"slices"
	"testing"

	"github.com/shardline/shardline/internal/ci/bulk"
	"github.com/shardline/shardline/internal/cli/clitest"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

func TestCommentNeedsNoSoundConfiguration(t *testing.T) {
	for _, configuration := range []string{"none", "", "\ufeffcommands:\r\n  label: run-ci\r\n", "pools: [", "colour: red", clitest.OnePool} {
		hub, c := githubtest.New(t), clitest.New(t, configuration, nil)
		if configuration == "none" {
			os.Remove(c.Path(".github/shardline.yml"))
		}
		hub.SetAccess("maintainer", "write")
		pull := hub.AddPull(github.PullRequest{Fork: true}, nil)
		run := hub.AddPullRun(pull.Number, "ci.yml", githubtest.Job("test", github.Failure))
		c.Env = slices.Concat(c.Env, hub.EventEnv(hub.CommentEvent(hub.AddComment(pull.Number, "maintainer", "/tag-and-rerun-ci").ID)))
		c.Shardline(0, "comment")
		if hub.Run(run.ID).Attempt != 2 || !hub.Pull(pull.Number).HasLabel("run-ci") {
			t.Errorf("with the configuration %q, the writes are %v", configuration, hub.Writes())
		}
	}
}

func TestCommentStatuses(t *testing.T) {
	hub, c := githubtest.New(t), clitest.New(t, "commands: {aliases: {rerun: rerun-faild-ci, cancel-ci: stop, a b: ci-help}}", nil)
	pull := hub.AddPull(github.PullRequest{}, nil)
	c.Env = hub.EventEnv(github.Event{Name: "schedule"})
	c.Shardline(2, "comment").Says("issue_comment")
	c.Env = hub.EventEnv(hub.CommentEvent(hub.AddComment(pull.Number, "contributor", "/rerun-failed-ci").ID))
	hub.Fail(githubtest.Fault{Match: "/actions/runs", Times: -1})
	out := c.Shardline(3, "comment")
	for _, problem := range []string{`did you mean "rerun-failed-ci"`, "is a command already", "cannot be typed"} {
		out.Says(problem)
	}
}

func TestRerunAndCancel(t *testing.T) {
	hub, c := githubtest.New(t), clitest.New(t, "", nil)
	c.Env = hub.Env()
	hub.AddPull(github.PullRequest{Number: 7}, githubtest.Files{"a": ""})
	hub.AddPull(github.PullRequest{Number: 8, Conflicting: true}, githubtest.Files{"b": ""})
	run := hub.AddPullRun(7, "ci.yml", githubtest.Job("test", github.Failure))

	c.Shardline(0, "rerun", "--dry-run", "7").Says("#7", run.URL, "re-run failed jobs", "nothing was changed")
	c.Shardline(2, "rerun", "7", "seven").Says(`"seven" is not`)
	if writes := hub.Writes(); len(writes) > 0 {
		t.Fatalf("wrote %v", writes)
	}
	c.Shardline(1, "rerun", "8", "#7", "7").Says("has conflicts", "re-run failed jobs")
	c.Shardline(1, "rerun", "7").Says("still in progress")

	c.Env = hub.EventEnv(hub.CommentEvent(hub.AddComment(7, "contributor", "/rerun-failed-ci").ID))
	c.Shardline(0, "comment").Says("queued")
	c.Shardline(0, "cancel", "--dry-run", "7").Says("cancel")
	var rows []bulk.Row
	c.Shardline(2, "cancel", "--json", "99", "7").Says("#99").Decode(&rows)
	if got := hub.Run(run.ID); len(rows) != 1 || got.Attempt != 2 || got.Conclusion != github.Cancelled || hub.Count("/cancel") != 1 || hub.Count("PATCH") != 1 {
		t.Errorf("rows %v, run %+v, writes %v", rows, got, hub.Writes())
	}
	c.Shardline(0, "cancel", "7").Says("nothing to do")
}

func TestRerunShowsAWorkflowsNameAsPlainText(t *testing.T) {
	hub, c := githubtest.New(t), clitest.New(t, "", nil)
	c.Env = hub.Env()
	hub.AddPull(github.PullRequest{Number: 7}, githubtest.Files{"a": ""})
	run := hub.AddPullRun(7, "ci.yml", githubtest.Job("test", github.Failure))
	hub.UpdateRun(run.ID, func(r *github.Run) { r.Name = "\x1b[2J" + `Tests "fast"` })
	c.Shardline(0, "rerun", "--dry-run", "7").Says(`Tests "fast"`).Omits("\x1b")
}

func TestEveryCommandChecksTheAliases(t *testing.T) {
	hub, c := githubtest.New(t), clitest.New(t, "commands:\n  aliases:\n    rerun: rerun-faild-ci\n", nil)
	c.Env = hub.Env()
	for _, command := range []string{"check", "list", "plan", "local", "init", "doctor"} {
		status := 2
		if command == "check" {
			status = 1
		}
		c.Shardline(status, command).Says(`shardline.yml:3: `, `commands.aliases.rerun cannot be "rerun-faild-ci"`)
	}
}
