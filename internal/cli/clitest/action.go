package clitest

import (
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

// InActions makes the checkout a job's, on an event.
func (c *Checkout) InActions(hub *githubtest.Server, event github.Event) *Checkout {
	c.Env = slices.Concat(c.Env, hub.EventEnv(event), []string{
		"GITHUB_ACTIONS=true", "GITHUB_OUTPUT=" + c.Path("output"), "GITHUB_STEP_SUMMARY=" + c.Path("summary"), "RUNNER_TEMP=" + c.T.TempDir(),
		"RUNNER_NAME=box-7", "INPUT_PLAN=" + c.Path("plan.json"), "INPUT_RESULTS=" + c.Path("results"),
	})
	return c
}

// Step runs a command of the Action with inputs such as "SHARD=cpu-1", and returns its log and outputs.
func (c *Checkout) Step(status int, command string, inputs ...string) (Output, map[string]string) {
	c.T.Helper()
	c.Write(map[string]string{"output": "", "summary": ""})
	step := *c
	step.Env = append(slices.Clone(c.Env), "INPUT_COMMAND="+command)
	for _, input := range inputs {
		step.Env = append(step.Env, "INPUT_"+input)
	}
	log, outputs := step.Shardline(status, "action"), map[string]string{}
	for line := range strings.Lines(c.Read("output")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		outputs[name] = value
	}
	return log, outputs
}
