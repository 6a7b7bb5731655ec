package cli

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/cli/clitest"
	"github.com/shardline/shardline/internal/testenv"
)

func TestShardStopsAtAConfirmedFailureAndGoesOnFromThere(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool, map[string]string{
		"t/a.py": clitest.CPUScript(1, "print('hello from a')"), "t/b.py": clitest.CPUScript(1, "assert TRY > 2, 'too low'"), "t/c.py": clitest.CPUScript(1, "pass"),
	})
	c.Plan()
	c.Run(1, "cpu-1").Says("hello from a", "FAILED t/b.py", "AssertionError: too low", "reproduce: shardline -C "+c.Root+" local --pipeline pr --suite s t/b.py")
	c.WantRan("a b b")
	c.WantVerdict(1, clitest.Statuses{"a": "passed", "b": "failed", "c": "not_run"})
	if log := c.Read("results/cpu-1/attempt-1/a.1.log"); log != "hello from a\n" {
		t.Errorf("log: %q", log)
	}

	c.Env = append(c.Env, "GITHUB_RUN_ATTEMPT=2")
	c.Run(0, "cpu-1").Says("FLAKY t/b.py")
	c.WantRan("a b b b c")
	c.WantVerdict(0, clitest.Statuses{"a": "passed", "b": "flaky", "c": "passed"})
}

func TestWhatIsTriedAgain(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool+"retries: 2\nsuites: {slow: {timeout: 1s}}", map[string]string{
		"t/a_flake.py":   clitest.CPUScript(1, "assert TRY > 1"),
		"t/b_import.py":  clitest.CPUScript(1, "import no_such_module"),
		"t/c_changed.py": clitest.CPUScript(1, "assert TRY > 1"),
		"t/d_hang.py":    clitest.Script(`register_cpu_ci(0.1, "slow")`, "print('last words')\ntime.sleep(600)"),
		"t/e_fails.py":   clitest.CPUScript(1, "assert False"),
		"changed.txt":    "\ufeff./t/c_changed.py\r\n\r\nsrc/x.py\r\n",
	})
	for _, shard := range c.Plan("--changed", c.Path("changed.txt")).Shards {
		c.Run(1, shard.ID, "--keep-going")
	}
	verdict := c.WantVerdict(1, clitest.Statuses{"a_flake": "flaky", "b_import": "failed", "c_changed": "failed", "d_hang": "timeout", "e_fails": "failed"})
	want := map[string]int{"t/a_flake.py": 2, "t/b_import.py": 1, "t/c_changed.py": 1, "t/d_hang.py": 1, "t/e_fails.py": 3}
	for _, result := range verdict.Tests {
		if len(result.Tries) != want[result.File] {
			t.Errorf("%s: %d tries, want %d", result.File, len(result.Tries), want[result.File])
		}
	}
	c.Shardline(1, c.OnPlan("verdict")...).Says("TIMEOUT t/d_hang.py", "last words")
}

func TestExitStatusZeroIsNotAlwaysAPass(t *testing.T) {
	t.Parallel()
	const skips = "class T(unittest.TestCase):\n    @classmethod\n    def setUpClass(cls): raise unittest.SkipTest('no device')\n    def test(self): pass\nunittest.main()"
	c := clitest.New(t, clitest.OnePool+"retries: 0", map[string]string{
		"t/lost.py":   clitest.CPUScript(1, "print('======= 1 failed, 3 passed in 0.12s =======')"),
		"t/none.py":   clitest.CPUScript(1, "unittest.main()"),
		"t/silent.py": clitest.CPUScript(1, "pass"),
		"t/skips.py":  clitest.CPUScript(1, skips),
	})
	c.Plan()
	c.Run(1, "cpu-1", "--keep-going")
	c.WantVerdict(1, clitest.Statuses{"lost": "failed", "none": "failed", "silent": "passed", "skips": "skipped"})

	c.Shardline(0, "local", "silent", "skips").Says("SKIPPED t/skips.py", "Green")
	c.Shardline(0, "local", "skips").Says("SKIPPED t/skips.py", "Green")
	c.Shardline(0, "run", "--hw", "cpu", "--suite", "s", "skips").Omits("tested nothing")
}

func TestSettingsLayerUp(t *testing.T) {
	t.Parallel()
	const show = "print(NAME, *(os.environ[k] for k in 'ABCD'), os.path.basename(os.getcwd()), sys.argv[1:])"
	c := clitest.New(t, `
tests: {include: "t/*.py"}
command: [python3, "{file}", "-f; $HOME"]
workdir: t
env: {A: all, B: all, C: all, D: 1}
pools:
  cpu: {backend: cpu, suites: "*", runs-on: x, env: {C: pool, D: pool}}
pipelines:
  pr: {suites: "*", env: {B: pipeline, C: pipeline}}
suites:
  "o*": {env: {D: suite}}
`, map[string]string{"t/a.py": clitest.CPUScript(1, show), "t/b.py": clitest.Script(`register_cpu_ci(1, "other")`, show)})
	c.Plan()
	c.Run(0, "cpu-1").Says("a all pipeline pool pool t ['-f; $HOME']").Says("b all pipeline pool suite t")
}

func TestNoPassIsRepeatedAfterASignal(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			c := clitest.New(t, clitest.OnePool, map[string]string{
				"t/a.py": clitest.CPUScript(1, "pass"), "t/b.py": clitest.CPUScript(1, "if TRY == 1: print('waiting'); time.sleep(600)"), "t/c.py": clitest.CPUScript(1, "pass"),
			})
			c.Plan()
			cmd := c.Process(c.OnPlan("run", "--shard", "cpu-1")...)
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			live, err := cmd.StdoutPipe()
			if err != nil || cmd.Start() != nil {
				t.Fatal("cannot start", err)
			}
			if line, _ := bufio.NewReader(live).ReadString('\n'); line != "waiting\n" {
				t.Errorf("live output: %q", line)
			}
			c.Run(2, "cpu-1").Says("another shardline is running the shard cpu-1")
			if err := syscall.Kill(-cmd.Process.Pid, signal); err != nil {
				t.Fatal(err)
			}
			if cmd.Wait() == nil {
				t.Error("an interrupted run ended with status 0")
			}
			c.WantVerdict(1, clitest.Statuses{"a": "passed", "b": "not_run", "c": "not_run"})
			c.Run(0, "cpu-1")
			c.WantRan("a b b c")
			c.WantVerdict(0, clitest.Statuses{"a": "passed", "b": "passed", "c": "passed"})
		})
	}
}

func TestTornJournalLineCostsOnlyItsTest(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool, map[string]string{"t/a.py": clitest.CPUScript(1, "pass"), "t/b.py": clitest.CPUScript(1, "pass")})
	c.Plan()
	c.Run(0, "cpu-1")
	const name = "results/cpu-1/attempt-1/journal.jsonl"
	journal := c.Read(name)
	c.Write(map[string]string{name: journal[:len(journal)-20]})
	c.WantVerdict(1, clitest.Statuses{"a": "passed", "b": "not_run"})
	c.Run(0, "cpu-1")
	c.WantRan("a b b")
	c.WantVerdict(0, clitest.Statuses{"a": "passed", "b": "passed"})
}

func TestResultsCountOnlyForTheirPlanCommitAndSource(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool, map[string]string{"t/a.py": clitest.CPUScript(1, "pass"), "t/b.py": clitest.CPUScript(1, "pass")})
	testenv.Commit(t, c.Root, "one")
	c.Plan()
	c.Run(0, "cpu-1")

	c.Write(map[string]string{"t/b.py": clitest.CPUScript(1, "import gone")})
	c.Run(1, "cpu-1")
	c.WantRan("a b b")
	c.WantVerdict(1, clitest.Statuses{"a": "passed", "b": "failed"})
	c.Write(map[string]string{"t/b.py": clitest.CPUScript(1, "print('mended')")})
	c.Run(0, "cpu-1")
	c.WantVerdict(0, clitest.Statuses{"a": "passed", "b": "passed"})

	testenv.Commit(t, c.Root, "two")
	c.Run(2, "cpu-1").Says("the plan is for commit")
	c.Shardline(1, c.OnPlan("verdict")...).Says("the plan is for commit")
	c.Plan()
	c.WantVerdict(1, clitest.Statuses{"a": "not_run", "b": "not_run"})
}

func TestRerunKeepsThePlanWhenEstimatesDrift(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool, map[string]string{"t/a.py": clitest.CPUScript(1, "pass"), "t/b.py": clitest.CPUScript(1, "import gone")})
	c.Plan()
	c.Run(1, "cpu-1")
	c.Write(map[string]string{
		".github/shardline.yml": strings.Replace(clitest.OnePool, "runs-on", "max-runners: 2, runs-on", 1), "t/b.py": clitest.CPUScript(900, "import gone"),
	})
	c.Run(1, "cpu-1")
	c.WantRan("a b b")
	c.Plan()
	c.WantVerdict(1, clitest.Statuses{"a": "not_run", "b": "not_run"})
}

func TestSickMachineHandsTheRestBack(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool, map[string]string{
		"t/a.py": clitest.CPUScript(1, "pass"),
		"t/b.py": clitest.CPUScript(1, "if os.environ['RUNNER_NAME'] == 'sick': raise OSError(28, 'No space left on device')"),
		"t/c.py": clitest.CPUScript(1, "pass"),
	})
	c.Plan()
	c.Env = append(c.Env, "RUNNER_NAME=sick")
	c.Run(3, "cpu-1").Says("the runner sick is at fault", "No space left")
	c.WantRan("a b b")
	verdict := c.WantVerdict(1, clitest.Statuses{"a": "passed", "b": "failed", "c": "not_run"})
	if runners := verdict.FaultyRunners(); len(runners) != 1 || runners[0] != "sick" {
		t.Errorf("sick runners: %v", runners)
	}
	c.Env = append(c.Env, "RUNNER_NAME=well")
	c.Run(0, "cpu-1")
	c.WantVerdict(0, clitest.Statuses{"a": "passed", "b": "flaky", "c": "passed"})
}

func TestResultsThatCannotBeStoredAreNeverGreen(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool, map[string]string{"t/a.py": clitest.CPUScript(1, "pass"), "results": "a file, not a folder"})
	c.Plan()
	c.Run(3, "cpu-1").Says("cannot store the results")
	c.WantRan("")

	if _, err := os.Stat("/dev/full"); err != nil {
		testenv.Missing(t, "needs /dev/full")
	}
	journal := c.Path("results/cpu-1/attempt-1/journal.jsonl")
	if os.Remove(c.Path("results")) != nil || os.MkdirAll(filepath.Dir(journal), 0o755) != nil || os.Symlink("/dev/full", journal) != nil {
		t.Fatal("cannot stage a full disk")
	}
	c.Run(3, "cpu-1").Says("no space left on device")
	c.WantVerdict(1, clitest.Statuses{"a": "not_run"})

	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close()
	for _, args := range []string{"list", "list --json", "plan", "local"} {
		if status := Main(append([]string{"-C", c.Root}, strings.Fields(args)...), c.Env, nil, full, io.Discard); status != exitMachine {
			t.Errorf("%s into a full disk: status %d", args, status)
		}
	}
}

func TestRunRefusesBadCalls(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool+`command: [no-such-program, "{file}"]`, map[string]string{"t/a.py": clitest.CPUScript(1, "pass")})
	c.Plan()
	c.Run(2, "cpu-2").Says(`did you mean "cpu-1"`)
	c.Run(2, "cpu-1").Says("no-such-program")
	for plan, message := range map[string]string{
		"Pipeline pr: 1 test":          "not a plan",
		`{}`:                           "not a plan",
		`{"version": 2, "shards": []}`: "format 2",
		`{"version": 1, "shards": [{"id": "../x", "tests": [{"file": "t/a.py"}]}]}`:   "no plain name",
		`{"version": 1, "shards": [{"id": "cpu-1", "tests": [{"file": "../a.py"}]}]}`: "no path inside the repository",
	} {
		c.Write(map[string]string{"plan.json": plan})
		c.Run(2, "cpu-1").Says("plan.json", message)
	}
}

func TestRepeatedInterruptEndsACommandThatIsBlocked(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool, nil)
	if err := syscall.Mkfifo(c.Path("plan.json"), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := c.Process(c.OnPlan("verdict")...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.OpenFile(c.Path("plan.json"), os.O_WRONLY, 0) // returns once the command reads
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	defer time.AfterFunc(30*time.Second, func() { pipe.Close() }).Stop()
	go func() {
		for cmd.Process.Signal(syscall.SIGTERM) == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}()
	if err := cmd.Wait(); err == nil || cmd.ProcessState.Exited() {
		t.Errorf("ended with %v, not by the signal", err)
	}
}

func TestRunTakesAHandWrittenPlan(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool, map[string]string{
		"t/a.py": clitest.CPUScript(1, "pass"),
		"plan.json": `{"version": 1, "skipped": [], "shards": [{"id": "x", "wave": 1, "pool": "gone", "runs_on": ["x"], "estimate": 1,
			"tests": [{"file": "t/a.py", "backend": "cpu", "suite": "s", "estimate": 1}]}]}`,
	})
	c.Run(0, "x").Says(`no pool "gone"`, "no device is checked")
	c.WantVerdict(0, clitest.Statuses{"a": "passed"})
}
