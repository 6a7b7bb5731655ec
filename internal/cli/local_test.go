package cli

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/joshdk/go-junit"

	"github.com/shardline/shardline/internal/testenv"
)

func TestDemoIsGreen(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "", nil)
	c.root = filepath.Join(testenv.Root(), "examples", "demo")
	c.shardline(0, "check").says("0 errors, 0 warnings")
	c.shardline(0, "plan").says("12 tests", "Skipped, disabled", "test_w4a8.py", "no 4-bit mode")
	c.shardline(0, "local", "--results", t.TempDir()).says("Green: 12 passed").omits("\x1b")
	c.shardline(0, "local", "--results", t.TempDir(), "test_long_context.py").says("Green: 1 passed", "pipeline nightly")
}

func TestLocalStartsAfreshUnlessToldToResume(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool+"retries: 0", map[string]string{
		"t/a.py": cpuScript(1, "pass"), "t/b.py": cpuScript(1, "assert TRY > 2"), "out/notes.txt": "mine",
	})
	local := []string{"local", "--results", c.path("out")}
	c.shardline(1, local...)
	c.shardline(1, local...)
	c.shardline(0, append(local, "--resume")...).says("1 passed, 1 flaky")
	c.wantRan("a b b b a")
	c.write(map[string]string{"t/new.py": cpuScript(1, "pass")})
	c.shardline(0, append(local, "--resume")...).says("3 passed", "starting afresh")
	if c.read("out/notes.txt") != "mine" {
		t.Error("starting afresh removed a file that shardline did not write")
	}
}

func TestLocalRunsShardsSideBySideAndFailsFast(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, strings.Replace(onePool, "runs-on", "max-runners: 2, runs-on", 1), map[string]string{
		"t/fails.py": cpuScript(1, "while 'waits' not in open('ran').read(): time.sleep(0.01)\nassert False"),
		"t/waits.py": cpuScript(1, "time.sleep(600)"),
	})
	c.shardline(1, "local").says("FAILED t/fails.py", "NOT RUN t/waits.py")
}

func TestLocalFilters(t *testing.T) {
	t.Parallel()
	const cases = "class T(unittest.TestCase):\n    def test_ok(self): pass\n    def test_bad(self): self.fail()\nunittest.main()"
	c := newCheckout(t, mixedFleet, map[string]string{
		"t/x/test_lora.py": script(`register_cpu_ci(1, "cpu-a")`, "pass"),
		"t/x/test_same.py": script(`register_cpu_ci(1, "cpu-b")`, "pass"),
		"t/y/test_same.py": script(`register_npu_ci(1, "npu-a")`, "pass"),
		"t/test_cases.py":  script(`register_cpu_ci(1, "cpu-c")`, cases),
		"t/test_off.py":    script(`register_cpu_ci(1, "cpu-c", disabled="too slow")`, "pass"),
	})
	for _, test := range []struct {
		args      string
		status    int
		ran, says string
	}{
		{"./t/x/test_lora.py", 0, "test_lora", ""},
		{c.path("t/x/test_lora.py"), 0, "test_lora", ""},
		{"t/x/", 0, "test_lora test_same", ""},
		{"test_l*.py", 0, "test_lora", ""},
		{"--pool npu", 0, "test_same", "t/y/"},
		{"--suite cpu-[ab] test_*", 0, "test_lora test_same", ""},
		{"test_cases.py::T.test_ok", 0, "test_cases", "Ran 1 test"},
		{"test_cases.py::T::test_ok", 0, "test_cases", "Ran 1 test"},
		{"test_cases.py::--help", 2, "", "no name of a test case"},
		{"test_lroa.py", 2, "", `did you mean "test_lora.py"`},
		{"test_same.py", 2, "", "t/x/test_same.py, t/y/test_same.py"},
		{"test_off.py", 2, "", "disabled: too slow"},
		{"--pool nup", 2, "", `did you mean "npu"`},
		{"--pool npu --suite cpu-a", 2, "", "runs no test"},
	} {
		_ = os.Remove(c.path("ran"))
		_ = os.Remove(c.path(".shardline/history.json")) // measured times would change the order
		c.shardline(test.status, strings.Fields("local "+test.args)...).says(test.says)
		c.wantRan(test.ran)
	}
}

func TestVerdictLeadsWithTheFailureAndWritesJUnit(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool, map[string]string{
		"t/a.py": cpuScript(1, "pass"),
		"t/b.py": cpuScript(1, "class T(unittest.TestCase):\n    def test_acc(self): self.fail('0.69 <\\x01 0.7 ]]> \\x1b[2J')\nunittest.main()"),
		"t/c.py": cpuScript(1, "pass"),
	})
	out := c.shardline(1, "local").says("test_acc", "0.69", "cause: the code", "log: ", "reproduce: ", "Red: 1 failed, 1 not run, 1 passed").omits("\x1b")
	if !strings.HasPrefix(out.stdout, "FAILED t/b.py") {
		t.Errorf("does not lead with the failure:\n%s", out.stdout)
	}
	suites, err := junit.IngestFile(c.path(".shardline/results/junit.xml"))
	if err != nil || len(suites) != 1 {
		t.Fatal(suites, err)
	}
	if totals := suites[0].Totals; totals.Passed != 1 || totals.Failed != 1 || totals.Error != 1 {
		t.Errorf("totals: %+v", totals)
	}
}

func TestSecondLocalLeavesTheFirstOnesResultsAlone(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool, map[string]string{
		"t/a.py": cpuScript(1, "print('waiting')\nwhile not os.path.exists('go'): time.sleep(0.01)"), "t/b.py": cpuScript(1, "pass"),
	})
	first := c.process("local", "a.py")
	progress, err := first.StderrPipe()
	if err != nil || first.Start() != nil {
		t.Fatal("cannot start", err)
	}
	defer func() {
		c.write(map[string]string{"go": ""})
		if err := first.Wait(); err != nil {
			t.Errorf("the first run: %v", err)
		}
	}()
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if lines.Text() == "waiting" {
			break
		}
	}
	c.shardline(2, "local", "b.py").says("another shardline is using", "--results")
	c.shardline(0, "local", "b.py", "--results", t.TempDir())
}

func TestVerdictIsGivenEvenIfJUnitCannotBeWritten(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool, map[string]string{"t/a.py": cpuScript(1, "pass")})
	c.plan()
	c.shardline(1, "verdict", "--plan", c.path("plan.json"), "--results", c.path("typo")).says("NOT RUN", "there is no folder")
	c.write(map[string]string{"results/junit.xml/in the way": ""})
	c.shardline(1, c.onPlan("verdict", "--junit", c.path("lib"))...).says("NOT RUN", "no JUnit XML")
	c.run(0, "cpu-1")
	c.shardline(0, c.onPlan("verdict")...).says("Green", "no JUnit XML")
	c.shardline(3, c.onPlan("verdict", "--junit", c.path("lib"))...).says("Green", "cannot store")
}

func TestResumeKeepsNoQuarantineThatHasEnded(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool+"quarantine: {t/a.py: {reason: slow, until: 2999-01-01}}", map[string]string{"t/a.py": cpuScript(1, "assert False")})
	c.shardline(0, "local").says("QUARANTINED t/a.py")
	c.write(map[string]string{".github/shardline.yml": onePool})
	c.shardline(1, "local", "--resume").says("FAILED t/a.py")
}

func TestNamedFilesThatDoNotRunAreToldOf(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, mixedFleet, map[string]string{
		"t/a.py":     script(`register_cpu_ci(1, "cpu-a")`, "pass"),
		"t/off.py":   script(`register_cpu_ci(1, "cpu-a", disabled="slow")`, "assert False"),
		"t/other.py": script(`register_cpu_ci(1, "perf-a")`, "assert False"),
	})
	c.shardline(2, "local", "a.py", "off.py").says("t/off.py (cpu-a): disabled: slow")
	c.shardline(2, "local", "a.py", "other.py").says("t/other.py (perf-a)")
	c.wantRan("")
	c.shardline(0, "local", "t/").
		says("left out t/off.py (cpu-a): disabled: slow", "left out t/other.py (perf-a): the pipeline does not select this suite")
}
