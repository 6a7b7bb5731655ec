package action_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/shardline/shardline/internal/cli/clitest"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/workflows"
)

func TestHistoryTravelsFromTheDefaultBranchToAPullRequest(t *testing.T) {
	t.Parallel()
	hub := githubtest.New(t)
	c := clitest.New(t, clitest.OnePool+"retries: 0\n", map[string]string{"t/a.py": clitest.CPUScript(400, "print()"), "t/b.py": clitest.CPUScript(500, "raise KeyError(1)")})
	plain := c.Env
	step := func(status int, command string, event github.Event, env ...string) clitest.Output {
		t.Helper()
		c.Write(map[string]string{"summary": "", "outputs": ""})
		c.Env = slices.Concat(plain, hub.EventEnv(event), env, []string{
			"GITHUB_ACTIONS=true", "GITHUB_RUN_ATTEMPT=1", "GITHUB_OUTPUT=" + c.Path("outputs"), "GITHUB_STEP_SUMMARY=" + c.Path("summary"),
			"INPUT_COMMAND=" + command, "INPUT_PLAN=" + c.Path("plan.json"), "INPUT_RESULTS=" + c.Path("results"),
		})
		defer func() { c.Env = plain }()
		return c.Shardline(status, "action")
	}
	push, run := github.Event{Name: "push"}, hub.AddRun(github.Run{Path: workflows.File("pr"), Conclusion: github.Failure})
	onMain := []string{fmt.Sprint("GITHUB_RUN_ID=", run.ID), "GITHUB_REF=refs/heads/main"}
	step(0, "plan", push).Says("No history, so the plan uses est_time")
	c.Run(1, "cpu-1")
	step(1, "verdict", push)

	step(0, "history", push, "GITHUB_REF=refs/heads/release")
	step(0, "history", github.Event{Name: "workflow_dispatch"}, onMain...)
	hub.Fail(githubtest.Fault{Times: -1})
	step(3, "history", push, onMain...)
	step(0, "plan", push).Says("No history")
	if _, err := os.Stat(c.Path("results/history.json")); err == nil {
		t.Fatal("an untrusted run, or one that could not reach GitHub, wrote a history")
	}
	hub.Heal()
	step(0, "history", push, onMain...)
	hub.Upload(run.ID, workflows.HistoryArtifact, githubtest.Files{workflows.HistoryFile: c.Read("results/history.json")})

	pull := hub.AddPull(github.PullRequest{}, githubtest.Files{"x": "1"})
	step(0, "plan", hub.PullEvent(pull.Number, "opened")).Says("come from 1 run of the default branch")
	plan, err := results.ReadPlan(c.Path("plan.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range plan.Shards[0].Tests {
		if broken := test.File == "t/b.py"; test.Learned == broken || (test.BrokenAs != "") != broken || (test.Why == "it failed lately") != broken {
			t.Errorf("planned %+v", test)
		}
	}
	c.Env = slices.Concat(plain, hub.Env())
	c.Shardline(0, "timings", "--ci").Says("t/a.py", "1 of 2 tests measured")
}
