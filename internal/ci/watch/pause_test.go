package watch_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/ci/status"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/workflows"
)

func TestAPauseHoldsEverythingAndLosesNothing(t *testing.T) {
	r := newRepository(t)
	r.cfg.Gate.PauseIssue = r.AddIssue(github.Issue{Open: true}).Number
	lost, asked, gated, fix := r.pull("run-ci"), r.pull("run-ci"), r.pull("run-ci"), r.pull("run-ci", gate.BypassLabel)
	runs := []int64{
		r.end(r.start(lost), githubtest.RunnerLost), r.end(r.start(asked), githubtest.ExitCode1),
		r.AddPullRun(gated, prFile, githubtest.Job(workflows.PlanJob, "")).ID, r.end(r.start(fix), githubtest.RunnerLost),
	}
	late := r.pull("run-ci")
	runs = append(runs, r.loseNamedTests(r.pull("run-ci")), r.end(r.start(late), githubtest.RunnerLost))
	r.closeGate(runs[2], github.Failure)
	r.FinishRun(runs[2], "")
	wantAttempts := func(want ...int) {
		t.Helper()
		var got []int
		for _, run := range runs {
			got = append(got, r.Run(run).Attempt)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("the attempts are %v, want %v", got, want)
		}
	}
	r.command(asked, "/rerun-failed-ci")
	if reply := r.Comments(asked)[1].Body; !strings.Contains(reply, "CI is paused") || !strings.Contains(reply, "when the pause ends") {
		t.Errorf("the reply is %q", reply)
	}
	r.sweep(schedule)
	wantAttempts(1, 1, 1, 2, 1, 1)
	r.says(lost, "CI is paused")
	r.says(gated, "CI is paused")
	if state, err := status.Read(t.Context(), r.repo(), lost); err != nil || !strings.Contains(state.Pipelines[0].Next, "CI is paused") {
		t.Errorf("the status is %+v, %v", state, err)
	}
	r.label(late, "run-ci", gate.BypassLabel) // and the wake event is lost
	r.sweep(schedule)
	wantAttempts(1, 1, 1, 2, 1, 2)

	r.Advance(3 * 24 * time.Hour)
	r.sweep(schedule)
	if r.wantIdle(schedule); r.Count("") >= 10 {
		t.Errorf("a sweep during the pause made %v", r.Requests(""))
	}
	if err := r.Client().EditIssue(t.Context(), r.cfg.Gate.PauseIssue, github.IssueEdit{Open: new(false)}); err != nil {
		t.Fatal(err)
	}
	r.sweep(schedule)
	wantAttempts(2, 2, 2, 2, 2, 2)
}
