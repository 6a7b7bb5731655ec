package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/workflows"
)

func TestVerdictStepSaysWhyTestsHaveNoResult(t *testing.T) {
	t.Parallel()
	hub, files := githubtest.New(t), map[string]string{}
	for i := range 30 {
		files[fmt.Sprintf("t/%d.py", i)] = cpuScript(1, "print()")
	}
	c := newCheckout(t, onePool, files).inActions(hub, github.Event{Name: "schedule"})
	c.step(0, "plan")
	run := hub.AddRun(github.Run{}, githubtest.Job("wave 1: cpu-1", ""), githubtest.Job("wave 2: cpu-1", ""))
	hub.Cancel(run.ID, "ann")
	c.env = append(c.env, fmt.Sprint("GITHUB_RUN_ID=", run.ID))

	const reason = "cancelled: The run was canceled by @ann."
	log, _ := c.step(1, "verdict")
	log.says("%0A30 tests did not run: "+reason, "NOT RUN 30 tests: "+reason, "and 10 more")
	output{t, c.read("results/junit.xml"), ""}.says("not_run: " + reason)
	output{t, c.read("results/" + workflows.VerdictFile), ""}.says(`"why_not_run":"` + reason)
	if summary := c.read("summary"); strings.Count(summary, "The run was canceled by &#64;ann.") != 1 {
		t.Errorf("the summary must give the reason once:\n%s", summary)
	}

	hub.Fail(githubtest.Fault{Times: -1})
	log, _ = c.step(1, "verdict")
	log.says("NOT RUN 30 tests: the reason is not known", "Red: 30 not run")
}

func TestVerdictStepAsksNothingIfEveryTestHasAResult(t *testing.T) {
	t.Parallel()
	hub := githubtest.New(t)
	c := newCheckout(t, onePool, map[string]string{"t/a.py": cpuScript(1, "print()")}).inActions(hub, github.Event{Name: "schedule"})
	c.env = append(c.env, fmt.Sprint("GITHUB_RUN_ID=", hub.AddRun(github.Run{}).ID))
	c.step(0, "plan")
	c.step(0, "run", "SHARD=cpu-1")
	c.step(0, "verdict")
	if requests := hub.Requests("/jobs"); len(requests) > 0 {
		t.Errorf("it asked for %v", requests)
	}
}
