package action_test

import (
	"os"
	"testing"

	"github.com/shardline/shardline/internal/cli/clitest"
)

// recoverOn runs the shard on box-7, and its recovery on box-8, which gets the plan but none of the results.
func recoverOn(t *testing.T, c *clitest.Checkout, status int) (verdict clitest.Output) {
	t.Helper()
	if _, got := c.Step(0, "run", "SHARD=cpu-1"); got["handed-back"] != "true" {
		t.Fatalf("the first machine gives %v", got)
	}
	c.Step(0, "leftovers")
	c.Env = append(c.Env, "RUNNER_NAME=box-8")
	c.Step(status, "run", "SHARD=cpu-r1", "RESULTS="+c.Path("second"))
	if err := os.Rename(c.Path("second"), c.Path("results/second")); err != nil {
		t.Fatal(err)
	}
	verdict, _ = c.Step(1, "verdict")
	return verdict
}

func TestABugThatLooksLikeASickMachine(t *testing.T) {
	t.Parallel()
	c := plannedJob(t, "retries: 0\n", `raise RuntimeError("EJ0003: Failed to bind the IP port.")`)
	recoverOn(t, c, 1).Says("cause: the code").Omits("at fault")
	c.Env = append(c.Env, "RUNNER_NAME=box-9", "GITHUB_RUN_ATTEMPT=2")
	c.Step(1, "run", "SHARD=cpu-1")
	verdict, _ := c.Step(1, "verdict")
	verdict.Says("cause: the code").Omits("at fault")
}

func TestAnInstallOnASecondMachine(t *testing.T) {
	t.Parallel()
	install := func(output string) string {
		return "workflows:\n  install: |\n    printf x >>installs; echo '" + output + "'; exit 1\n"
	}
	c := plannedJob(t, install("OSError: [Errno 28] No space left on device"), "print()")
	recoverOn(t, c, 1).Says("started no test: install failed: OSError").Omits("at fault")

	const uv = "  Caused by: HTTP status server error (504 Gateway Timeout) for url (https://index.example/a/)"
	c = plannedJob(t, install(uv), "print()")
	recoverOn(t, c, 3).Says("at fault: the network").Omits("at fault: box")
	if got := c.Read("installs"); got != "xxxx" {
		t.Errorf("each machine must try twice, and the tries are %q", got)
	}
}
