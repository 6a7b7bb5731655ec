package cli

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/joshdk/go-junit"

	"github.com/shardline/shardline/internal/cli/clitest"
	"github.com/shardline/shardline/internal/testenv"
)

func TestDemoIsGreen(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, "", nil)
	c.Root = filepath.Join(testenv.Root(), "examples", "demo")
	c.Shardline(0, "check").Says("0 errors, 0 warnings")
	c.Shardline(0, "plan").Says("12 tests", "Skipped, disabled", "test_w4a8.py", "no 4-bit mode")
	c.Shardline(0, "local", "--results", t.TempDir()).Says("Green: 12 passed").Omits("\x1b")
	c.Shardline(0, "local", "--results", t.TempDir(), "test_long_context.py").Says("Green: 1 passed", "pipeline nightly")
}

func TestLocalStartsAfreshUnlessToldToResume(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool+"retries: 0", map[string]string{
		"t/a.py": clitest.CPUScript(1, "pass"), "t/b.py": clitest.CPUScript(1, "assert TRY > 2"), "out/notes.txt": "mine",
	})
	local := []string{"local", "--results", c.Path("out")}
	c.Shardline(1, local...)
	c.Shardline(1, local...)
	c.Shardline(0, append(local, "--resume")...).Says("1 passed, 1 flaky")
	c.WantRan("a b b b a")
	c.Write(map[string]string{"t/new.py": clitest.CPUScript(1, "pass")})
	c.Shardline(0, append(local, "--resume")...).Says("3 passed", "starting afresh")
	if c.Read("out/notes.txt") != "mine" {
		t.Error("starting afresh removed a file that shardline did not write")
	}
}

func TestLocalRunsShardsSideBySideAndFailsFast(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, strings.Replace(clitest.OnePool, "runs-on", "max-runners: 2, runs-on", 1), map[string]string{
		"t/fails.py": clitest.CPUScript(1, "while 'waits' not in open('ran').read(): time.sleep(0.01)\nassert False"),
		"t/waits.py": clitest.CPUScript(1, "time.sleep(600)"),
	})
	c.Shardline(1, "local").Says("FAILED t/fails.py", "NOT RUN t/waits.py")
}

func TestLocalFilters(t *testing.T) {
	t.Parallel()
	const cases = "class T(unittest.TestCase):\n    def test_ok(self): pass\n    def test_bad(self): self.fail()\nunittest.main()"
	c := clitest.New(t, mixedFleet, map[string]string{
		"t/x/test_lora.py": clitest.Script(`register_cpu_ci(1, "cpu-a")`, "pass"),
		"t/x/test_same.py": clitest.Script(`register_cpu_ci(1, "cpu-b")`, "pass"),
		"t/y/test_same.py": clitest.Script(`register_npu_ci(1, "npu-a")`, "pass"),
		"t/test_cases.py":  clitest.Script(`register_cpu_ci(1, "cpu-c")`, cases),
		"t/test_off.py":    clitest.Script(`register_cpu_ci(1, "cpu-c", disabled="too slow")`, "pass"),
	})
	for _, test := range []struct {
		args      string
		status    int
		ran, says string
	}{
		{"./t/x/test_lora.py", 0, "test_lora", ""},
		{c.Path("t/x/test_lora.py"), 0, "test_lora", ""},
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
		_ = os.Remove(c.Path("ran"))
		_ = os.Remove(c.Path(".shardline/history.json")) // measured times would change the order
		c.Shardline(test.status, strings.Fields("local "+test.args)...).Says(test.says)
		c.WantRan(test.ran)
	}
}

func TestVerdictLeadsWithTheFailureAndWritesJUnit(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool, map[string]string{
		"t/a.py": clitest.CPUScript(1, "pass"),
		"t/b.py": clitest.CPUScript(1, "class T(unittest.TestCase):\n    def test_acc(self): self.fail('0.69 <\\x01 0.7 ]]> \\x1b[2J')\nunittest.main()"),
		"t/c.py": clitest.CPUScript(1, "pass"),
	})
	out := c.Shardline(1, "local").Says("test_acc", "0.69", "cause: the code", "log: ", "reproduce: ", "Red: 1 failed, 1 not run, 1 passed").Omits("\x1b")
	if !strings.HasPrefix(out.Stdout, "FAILED t/b.py") {
		t.Errorf("does not lead with the failure:\n%s", out.Stdout)
	}
	suites, err := junit.IngestFile(c.Path(".shardline/results/junit.xml"))
	if err != nil || len(suites) != 1 {
		t.Fatal(suites, err)
	}
	if totals := suites[0].Totals; totals.Passed != 1 || totals.Failed != 1 || totals.Error != 1 {
		t.Errorf("totals: %+v", totals)
	}
}

func TestSecondLocalLeavesTheFirstOnesResultsAlone(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool, map[string]string{
		"t/a.py": clitest.CPUScript(1, "print('waiting')\nwhile not os.path.exists('go'): time.sleep(0.01)"), "t/b.py": clitest.CPUScript(1, "pass"),
	})
	first := c.Process("local", "a.py")
	progress, err := first.StderrPipe()
	if err != nil || first.Start() != nil {
		t.Fatal("cannot start", err)
	}
	defer func() {
		c.Write(map[string]string{"go": ""})
		if err := first.Wait(); err != nil {
			t.Errorf("the first run: %v", err)
		}
	}()
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if lines.Text() == "waiting" {
			break
		}
	}
	c.Shardline(2, "local", "b.py").Says("another shardline is using", "--results")
	c.Shardline(0, "local", "b.py", "--results", t.TempDir())
}

func TestVerdictIsGivenEvenIfJUnitCannotBeWritten(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool, map[string]string{"t/a.py": clitest.CPUScript(1, "pass")})
	c.Plan()
	c.Shardline(1, "verdict", "--plan", c.Path("plan.json"), "--results", c.Path("typo")).Says("NOT RUN", "there is no folder")
	c.Write(map[string]string{"results/junit.xml/in the way": ""})
	c.Shardline(1, c.OnPlan("verdict", "--junit", c.Path("lib"))...).Says("NOT RUN", "no JUnit XML")
	c.Run(0, "cpu-1")
	c.Shardline(0, c.OnPlan("verdict")...).Says("Green", "no JUnit XML")
	c.Shardline(3, c.OnPlan("verdict", "--junit", c.Path("lib"))...).Says("Green", "cannot store")
}

func TestResumeKeepsNoQuarantineThatHasEnded(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool+"quarantine: {t/a.py: {reason: slow, until: 2999-01-01}}", map[string]string{"t/a.py": clitest.CPUScript(1, "assert False")})
	c.Shardline(0, "local").Says("QUARANTINED t/a.py")
	c.Write(map[string]string{".github/shardline.yml": clitest.OnePool})
	c.Shardline(1, "local", "--resume").Says("FAILED t/a.py")
}

func TestNamedFilesThatDoNotRunAreToldOf(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, mixedFleet, map[string]string{
		"t/a.py":     clitest.Script(`register_cpu_ci(1, "cpu-a")`, "pass"),
		"t/off.py":   clitest.Script(`register_cpu_ci(1, "cpu-a", disabled="slow")`, "assert False"),
		"t/other.py": clitest.Script(`register_cpu_ci(1, "perf-a")`, "assert False"),
	})
	c.Shardline(2, "local", "a.py", "off.py").Says("t/off.py (cpu-a): disabled: slow")
	c.Shardline(2, "local", "a.py", "other.py").Says("t/other.py (perf-a)")
	c.WantRan("")
	c.Shardline(0, "local", "t/").
		Says("left out t/off.py (cpu-a): disabled: slow", "left out t/other.py (perf-a): the pipeline does not select this suite")
}
