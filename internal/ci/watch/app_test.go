package watch_test

import (
	"testing"
	"time"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

const appLogin = "acme-ci[bot]"

func (r *repository) switchToApp() {
	r.cfg.Workflows.App, r.cfg.Commands.Account = config.App{ClientID: "Iv1", KeySecret: "KEY"}, appLogin
	r.token = r.AddToken(appLogin)
}

func TestNoJobWaitsForTheAttemptsOfAnApp(t *testing.T) {
	w, pull, run := redispatched(t)
	w.switchToApp()
	w.wantAttemptAt(1, run, 2)
	w.at(9, func() { w.end(run, githubtest.ExitCode1) })
	w.at(12, func() { w.command(pull, "/rerun-failed-ci"); w.endCommentRun(github.Success) })
	w.at(15, func() { w.end(run, githubtest.RunnerLost) })
	w.wantAttemptAt(16, run, 4)
	w.playFor(20)
	w.wantWaited(0, 0)
	w.wantRequests("POST /issues/1/comments", 1)
}

func TestAnAppKnowsWhatTheWorkflowTokenWrote(t *testing.T) {
	r := newRepository(t)
	queued, answered := r.pull("run-ci"), r.pull("run-ci")
	running, failed := r.start(queued), r.end(r.start(answered), githubtest.ExitCode1)
	r.command(queued, "/rerun-failed-ci")
	r.command(answered, "/rerun-failed-ci")
	r.end(failed, githubtest.ExitCode1)
	r.sweep(schedule)

	r.switchToApp()
	if err := r.repo().Handle(t.Context(), r.CommentEvent(r.Comments(answered)[0].ID)); err != nil { // its job is re-run
		t.Fatal(err)
	}
	r.end(running, githubtest.ExitCode1)
	r.sweep(schedule)
	r.wantRequests("POST /comments$", 0)
	r.says(queued, "attempt 2")
	if r.Run(failed).Attempt != 2 {
		t.Error("a command was carried out twice")
	}
	r.wantIdle(schedule)
}

func TestAnAppsAttemptHasTheAuthorsCoolDown(t *testing.T) {
	r := newRepository(t)
	r.cfg.Gate.CoolDown = &config.Duration{Duration: time.Hour}
	pull := r.pull("run-ci")
	r.end(r.start(pull), "")
	decision, err := gate.Check(t.Context(), r.Client(), gate.RulesOf(r.cfg, "pr"), r.Pull(pull), gate.Attempt{Pipeline: "pr", Actor: appLogin})
	if err != nil || decision.Cause != gate.CoolDown {
		t.Errorf("%+v, %v", decision, err)
	}
}
