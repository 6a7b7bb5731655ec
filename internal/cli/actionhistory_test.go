package cli

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/workflows"
)

func TestHistoryTravelsFromTheDefaultBranchToAPullRequest(t *testing.T) {
	t.Parallel()
	hub := githubtest.New(t)
	c := newCheckout(t, onePool+"retries: 0\n", map[string]string{"t/a.py": cpuScript(400, "print()"), "t/b.py": cpuScript(500, "raise KeyError(1)")})
	plain := c.env
	step := func(status int, command string, event github.Event, env ...string) output {
		t.Helper()
		c.write(map[string]string{"summary": "", "outputs": ""})
		c.env = slices.Concat(plain, hub.EventEnv(event), env, []string{
			"GITHUB_ACTIONS=true", "GITHUB_RUN_ATTEMPT=1", "GITHUB_OUTPUT=" + c.path("outputs"), "GITHUB_STEP_SUMMARY=" + c.path("summary"),
			"INPUT_COMMAND=" + command, "INPUT_PLAN=" + c.path("plan.json"), "INPUT_RESULTS=" + c.path("results"),
		})
		defer func() { c.env = plain }()
		return c.shardline(status, "action")
	}
	push, run := github.Event{Name: "push"}, hub.AddRun(github.Run{Path: workflows.File("pr"), Conclusion: github.Failure})
	onMain := []string{fmt.Sprint("GITHUB_RUN_ID=", run.ID), "GITHUB_REF=refs/heads/main"}
	step(0, "plan", push).says("No history, so the plan uses est_time")
	c.run(1, "cpu-1")
	step(1, "verdict", push)

	step(0, "history", push, "GITHUB_REF=refs/heads/release")
	step(0, "history", github.Event{Name: "workflow_dispatch"}, onMain...)
	hub.Fail(githubtest.Fault{Times: -1})
	step(3, "history", push, onMain...)
	step(0, "plan", push).says("No history")
	if _, err := os.Stat(c.path("results/history.json")); err == nil {
		t.Fatal("an untrusted run, or one that could not reach GitHub, wrote a history")
	}
	hub.Heal()
	step(0, "history", push, onMain...)
	hub.Upload(run.ID, workflows.HistoryArtifact, githubtest.Files{workflows.HistoryFile: c.read("results/history.json")})

	pull := hub.AddPull(github.PullRequest{}, githubtest.Files{"x": "1"})
	step(0, "plan", hub.PullEvent(pull.Number, "opened")).says("come from 1 run of the default branch")
	plan, err := results.ReadPlan(c.path("plan.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range plan.Shards[0].Tests {
		if broken := test.File == "t/b.py"; test.Learned == broken || (test.BrokenAs != "") != broken || (test.Why == "it failed lately") != broken {
			t.Errorf("planned %+v", test)
		}
	}
	c.env = slices.Concat(plain, hub.Env())
	c.shardline(0, "timings", "--ci").says("t/a.py", "1 of 2 tests measured")
}
