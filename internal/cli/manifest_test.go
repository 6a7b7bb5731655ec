package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/cli/clitest"
	"github.com/shardline/shardline/internal/testenv"
)

// batchCheckout runs the files in batches from a manifest. The file "ran" gets a word for each call of pytest.
func batchCheckout(t *testing.T, settings string, bodies map[string]string) *clitest.Checkout {
	files := map[string]string{
		"tests.yaml":  "- {name: default_cpu_ut, optional: false, tests: [tests/ut]}\n---\nestimated_times:\n",
		"conftest.py": "import sys\nwith open('ran', 'a') as f: print(''.join(a[-4] for a in sys.argv if a.startswith('/') and 'test_' in a), file=f)",
	}
	for name, body := range bodies {
		files["tests/ut/test_"+name+".py"] = "import os, time\n" + body
		files["tests.yaml"] += "  tests/ut/test_" + name + ".py: 1\n"
	}
	c := clitest.New(t, fmt.Sprintf(`
tests: {manifest: tests.yaml}
command: [%q, -q, "{file}"]
pools: {cpu: {backend: cpu, suites: [cpu_x0], runs-on: [cpu], batch: 5}}
pipelines: {pr: {suites: ["*"]}}
%s`, testenv.Program(t, "pytest"), settings), files)
	c.Plan()
	return c
}

const passes = "def test(): pass"

func TestBatchGivesEachFileItsOwnResult(t *testing.T) {
	t.Parallel()
	c := batchCheckout(t, "", map[string]string{
		"a": "def test(): assert len(open('ran').readlines()) > 1, 'too early'", "b": "import no_such_module", "c": passes, "d": "", "e": passes,
		"f": passes, "g": passes,
	})
	c.Run(1, "cpu-1").Says("too early")
	c.WantRan("abcde a b")
	c.WantVerdict(1, clitest.Statuses{"test_a": "flaky", "test_b": "failed", "test_c": "passed", "test_d": "not_run", "test_e": "passed", "test_f": "not_run", "test_g": "not_run"})

	c.Write(map[string]string{"tests/ut/test_b.py": passes})
	c.Run(1, "cpu-1")
	c.WantRan("abcde a b bdfg d")
	c.WantVerdict(1, clitest.Statuses{"test_a": "flaky", "test_b": "passed", "test_c": "passed", "test_d": "failed", "test_e": "passed", "test_f": "passed", "test_g": "passed"})
}

func TestCrashInABatchIsChargedToItsFile(t *testing.T) {
	t.Parallel()
	c := batchCheckout(t, "retries: 0", map[string]string{"a": passes, "b": passes, "c": "def test(): os.kill(os.getpid(), 11)", "d": passes})
	c.Run(1, "cpu-1", "--keep-going")
	c.WantRan("abcd ab cd c d")
	c.WantVerdict(1, clitest.Statuses{"test_a": "passed", "test_b": "passed", "test_c": "failed", "test_d": "passed"})
}

func TestHangInABatchIsChargedToItsFile(t *testing.T) {
	t.Parallel()
	c := batchCheckout(t, "timeout: 8s", map[string]string{"a": passes, "b": "def test(): time.sleep(600)"})
	c.Run(1, "cpu-1")
	c.WantVerdict(1, clitest.Statuses{"test_a": "passed", "test_b": "timeout"})
}

func TestManifestSelectsByChange(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, "tests: {manifest: m.yaml}\ncommand: [pytest, '{file}']\n"+clitest.OnePool[strings.Index(clitest.OnePool, "pools"):], map[string]string{
		"m.yaml":             "- {name: a, source_file_dependencies: [a], tests: ['tests/ut/test_a.py::test']}\n- {name: b, tests: [tests/ut/test_b.py, tests/ut/gone]}",
		"tests/ut/test_a.py": passes, "tests/ut/test_b.py": passes, "changed": "a/x.py",
	})
	c.Shardline(0, "check").Says("m.yaml:2: warning: tests/ut/gone does not exist")
	plan := c.Plan("--changed", c.Path("changed"))
	if tests := plan.Shards[0].Tests; len(tests) != 1 || tests[0].File != "tests/ut/test_a.py::test" ||
		len(plan.Skipped) != 1 || !strings.HasPrefix(plan.Skipped[0].Reason, "not affected") {
		t.Errorf("got %+v", plan)
	}
}

func TestBatchGivesAChangedFileNoSecondTry(t *testing.T) {
	t.Parallel()
	const flakyFixture = "def setup_module():\n if not os.path.exists('tried'): open('tried', 'w'); assert False\n"
	c := batchCheckout(t, "", map[string]string{"a": flakyFixture + passes, "b": passes, "c": passes})
	c.Write(map[string]string{"changed": "tests/ut/test_a.py\n"})
	c.Plan("--changed", c.Path("changed"))
	c.Run(1, "cpu-1", "--keep-going")
	c.WantRan("a bc")
	c.WantVerdict(1, clitest.Statuses{"test_a": "failed", "test_b": "passed", "test_c": "passed"})
}

func TestSecretsAreMaskedInABatch(t *testing.T) {
	t.Parallel()
	c := batchCheckout(t, "retries: 0\nworkflows: {secrets: KEY}", map[string]string{"a": "def test(): raise ValueError(os.environ['KEY'])", "b": passes})
	c.Env = append(c.Env, "KEY=0123456789")
	c.Run(1, "cpu-1").Omits("0123456789")
	c.WantRan("ab")
	clitest.WantMasked(t, c.Path("results"), 2, "0123456789")
}

func TestCheckWarnsOfAManifestThatIsRunAsScripts(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{"[python3, -u, '{file}']": "pass without running a test", "[python3, -m, pytest, '{file}']": "0 warnings"} {
		c := clitest.New(t, "tests: {manifest: m.yaml}\ncommand: "+command+"\n"+clitest.OnePool[strings.Index(clitest.OnePool, "pools"):], map[string]string{
			"m.yaml": "- {name: a, tests: [tests/ut/test_a.py]}", "tests/ut/test_a.py": passes,
		})
		c.Shardline(0, "check").Says(want)
	}
}
