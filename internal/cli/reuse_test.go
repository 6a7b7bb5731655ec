package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/cli/clitest"
	"github.com/shardline/shardline/internal/testenv"
)

const oneRunner = `
tests: {include: ["t/*.py"]}
retries: 1
pools:
  cpu: {backend: cpu, suites: ["*"], runs-on: [ubuntu-latest], max-runners: 1}
pipelines:
  pr: {suites: ["*"]}
`

func TestASkipNeverErasesAFailure(t *testing.T) {
	t.Parallel()
	const needsDevice = `class T(unittest.TestCase):
    def test_device(self):
        if os.environ["RUNNER_NAME"] == "healthy": return
        if TRY == 1 and NAME == "a": raise RuntimeError("CUDA error: uncorrectable ECC error encountered")
        self.skipTest("no device")
unittest.main()`
	c := clitest.New(t, `
tests: {include: ["t/*.py"]}
retries: 1
pools:
  gpu: {backend: cuda, suites: ["*"], runs-on: [gpu], devices: 0, max-runners: 1}
pipelines:
  pr: {suites: ["*"]}
`, map[string]string{
		"t/a.py": clitest.Script(`register_cuda_ci(1, "s")`, needsDevice),
		"t/b.py": clitest.Script(`register_cuda_ci(100, "s")`, needsDevice),
	})
	shard := c.Plan().Shards[0].ID
	runOn := func(machine string, status int) {
		c.Env = append(c.Env, "RUNNER_NAME="+machine)
		c.Run(status, shard)
	}
	runOn("sick", 3)
	c.WantVerdict(1, clitest.Statuses{"a": "failed", "b": "not_run"})
	runOn("bare", 3) // it hands back only the test that had failed
	if verdict := c.WantVerdict(1, clitest.Statuses{"a": "failed", "b": "skipped"}); !verdict.Tests[0].HandedBack {
		t.Errorf("%+v", verdict.Tests[0])
	}
	runOn("healthy", 0)
	c.WantVerdict(0, clitest.Statuses{"a": "flaky", "b": "skipped"})
}

func TestAPassCountsOnlyForItsOwnEdits(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, oneRunner, map[string]string{
		"t/a.py": clitest.CPUScript(1, "import value\nassert value.OK"), "lib/value.py": "OK = False\n",
	})
	testenv.Commit(t, c.Root, "Start")
	shard := c.Plan().Shards[0].ID
	c.Write(map[string]string{"lib/value.py": "OK = True\n"})
	c.Run(0, shard)
	c.Run(0, shard)
	c.WantRan("a")
	if verdict := c.WantVerdict(0, clitest.Statuses{"a": "passed"}); !verdict.Edited {
		t.Error("the verdict does not say that it is of an edited checkout")
	}

	c.Write(map[string]string{"lib/value.py": "OK = 1\n"})
	c.WantVerdict(1, clitest.Statuses{"a": "not_run"})
	testenv.Git(t, c.Root, "checkout", "--", ".")
	c.WantVerdict(1, clitest.Statuses{"a": "not_run"})
	c.Run(1, shard)
	c.WantVerdict(1, clitest.Statuses{"a": "failed"})
}

func TestResumeNoticesANewModuleAndNotWhatTestsWrite(t *testing.T) {
	t.Parallel()
	const writes = `for name in "tracked.txt", "generated.py", "output.log": open(name, "a").write("#")`
	c := clitest.New(t, oneRunner, map[string]string{"t/a.py": clitest.CPUScript(1, writes), "tracked.txt": ""})
	testenv.Commit(t, c.Root, "Start")
	c.Shardline(0, "local")
	c.Shardline(0, "local", "--resume")
	c.WantRan("a")

	c.Write(map[string]string{"lib/new.py": ""})
	c.Shardline(0, "local", "--resume")
	c.Shardline(0, "local", "--resume")
	c.WantRan("a a")
	if err := os.Remove(c.Path("lib/new.py")); err != nil {
		t.Fatal(err)
	}
	c.Shardline(0, "local", "--resume") // the first pass counts again
	c.WantRan("a a")
	c.Write(map[string]string{"tracked.txt": "by hand"})
	c.Shardline(0, "local", "--resume")
	c.WantRan("a a a")
}

func TestAnEditedTestFileConcernsOnlyItselfAndItsUsers(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, oneRunner, map[string]string{
		"t/alone.py":  clitest.CPUScript(1, "pass"),
		"t/common.py": clitest.CPUScript(2, "pass"),
		"t/user.py":   clitest.CPUScript(3, "import common"),
	})
	testenv.Commit(t, c.Root, "Start")
	shard := c.Plan().Shards[0].ID
	c.Write(map[string]string{"t/alone.py": clitest.CPUScript(1, "print()")})
	c.Run(0, shard)
	testenv.Git(t, c.Root, "checkout", "--", ".")
	c.WantVerdict(1, clitest.Statuses{"alone": "not_run", "common": "passed", "user": "passed"})
	c.Write(map[string]string{"ran": ""})
	c.Run(0, shard)
	c.WantRan("alone")

	c.Write(map[string]string{"ran": "", "t/common.py": clitest.CPUScript(2, "print()")})
	c.Run(0, shard)
	c.WantRan("alone common user")
}

func TestAFaultAndASkipHandBackATestThatTheCodeFailedBefore(t *testing.T) {
	t.Parallel()
	const body = `class T(unittest.TestCase):
    def test_device(self):
        assert TRY > 2
        if TRY == 3: raise RuntimeError("CUDA error: uncorrectable ECC error encountered")
        self.skipTest("no device")
unittest.main()`
	config := strings.Replace(oneRunner, "backend: cpu", "backend: cuda, devices: 0", 1)
	c := clitest.New(t, config, map[string]string{"t/a.py": clitest.Script(`register_cuda_ci(1, "s")`, body)})
	shard := c.Plan().Shards[0].ID
	c.Run(1, shard)
	c.Env = append(c.Env, "GITHUB_RUN_ATTEMPT=2")
	c.Run(3, shard)
	c.WantVerdict(1, clitest.Statuses{"a": "failed"})
}
