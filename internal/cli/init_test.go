package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/ci/permissions"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/testenv"
)

const prWorkflow = ".github/workflows/shardline-pr.yml"

func (c *checkout) withoutConfig() *checkout {
	if err := os.Remove(c.path(config.DefaultPath)); err != nil {
		c.t.Fatal(err)
	}
	return c
}

func TestInitProposesWhatPlans(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "", map[string]string{
		"test/a/test_a.py":      script(`register_npu_ci(9, stage="base-a", runner_config="4-npu-a3")`, "print()"),
		"test/a/test_b.py":      script(`register_cuda_ci(9, stage="extra-a", runner_config="1-gpu")`, "print()"),
		"test/测试 [b]/test_c.py": script(`register_npu_ci(9, "nightly-4-npu-a3", nightly=True)`, "print()"),
		"test/test_d.py":        cpuScript(1, "print()"),
		"test/test_manual.py":   "",
		"src/test_other.py":     "",
	}).withoutConfig()
	c.shardline(0, "init").says("3 pools and 3 pipelines", "wrote "+prWorkflow, `"pr verdict"`)
	c.shardline(0, "check").says("4 registrations: 0 errors")
	cfg, err := config.Load(c.path(config.DefaultPath))
	if err != nil || cfg.Pools["npu-4-npu-a3"].Devices != 4 || !cfg.Pipelines["extra"].Optional || cfg.Tests.Exclude[0] != "test/test_manual.py" {
		t.Fatalf("%v in:\n%s", err, c.read(config.DefaultPath))
	}
	for pipeline, want := range map[string]int{"pr": 2, "extra": 1, "nightly": 1} {
		if got := len(c.plan("--pipeline", pipeline).Shards); got != want {
			t.Errorf("%s has %d shards, want %d", pipeline, got, want)
		}
	}
}

func TestInitWithNoTests(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"init"}, {"init", "--comments-only"}} {
		files := map[string]string{}
		if len(args) > 1 {
			files["t/test_a.py"] = cpuScript(1, "print()")
		}
		c := newCheckout(t, "", files).withoutConfig()
		c.shardline(0, args...).says("0 pools").omits(prWorkflow)
		c.shardline(0, "check")
	}
}

func TestInitSaysWhatIsLeftToDo(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "", map[string]string{"t/test_a.py": cpuScript(1, "print()")}).withoutConfig()
	c.shardline(0, "init").says("runs-on", "tar -x -C .github/actions/shardline", "start: run-ci.", "workflows.fork-tests")
	c.shardline(0, "check").says("no workflow can run")
	c.write(map[string]string{
		".github/actions/shardline/action.yml": "",
		config.DefaultPath:                     strings.Replace(c.read(config.DefaultPath), "# fork-tests", "fork-tests", 1),
	})
	c.shardline(0, "init").says("wrote .github/workflows/shardline-tests.yml", "required check").omits("Supply").omits("fork-tests")
	c.shardline(0, "check").says("0 warnings")
}

func TestCheckReadsThePermissions(t *testing.T) {
	t.Parallel()
	for _, configuration := range []string{onePool, "commands: {label: ready}\n"} {
		c := newCheckout(t, configuration, map[string]string{"t/a.py": cpuScript(1, "print()"), permissions.Path: "{\n\"a\": {},\n}"})
		c.shardline(1, "check").says(permissions.Path + ":3: error: not valid JSON")
		c.write(map[string]string{permissions.Path: "{}"})
		c.shardline(0, "check")
	}
}

func TestInitRefusesAMovableAction(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "", nil).withoutConfig()
	c.shardline(2, "init", "--action", "acme/shardline@v1").says("all 40 digits")
	if text := c.read(config.DefaultPath); text != "" {
		t.Errorf("it wrote:\n%s", text)
	}
}

func TestInitFollowsTheConfigurationAndSparesEdits(t *testing.T) {
	t.Parallel()
	const pinned = "workflows: {action: acme/shardline@0123456789abcdef0123456789abcdef01234567}\n"
	c := newCheckout(t, onePool+"  old: {suites: s}\n"+pinned, map[string]string{"t/a.py": cpuScript(1, "print()"), ".github/workflows/shardline-mine.yml": "mine"})
	c.shardline(0, "init")
	c.write(map[string]string{prWorkflow: strings.ReplaceAll(c.read(prWorkflow), "\n", "\r\n")}) // as git on Windows leaves it
	c.shardline(0, "init").omits("wrote").omits("kept")
	c.shardline(0, "check").says("0 warnings")

	changed := strings.Replace(onePool, "pr: {", "pr: {events: push, ", 1) + pinned
	c.write(map[string]string{config.DefaultPath: changed})
	c.shardline(0, "check").says("shardline-old.yml", "shardline-pr.yml", `run "shardline init"`)
	c.shardline(0, "init").says("removed .github/workflows/shardline-old.yml", "wrote "+prWorkflow)

	edited := c.read(prWorkflow) + "# mine\n"
	c.write(map[string]string{prWorkflow: edited})
	c.shardline(0, "check").says("0 warnings")
	c.write(map[string]string{config.DefaultPath: onePool + pinned})
	c.shardline(0, "init").says("kept " + prWorkflow)
	c.shardline(0, "check").says("--force")
	if c.read(prWorkflow) != edited || c.read(config.DefaultPath) != onePool+pinned {
		t.Error("init overwrote a person's work")
	}
	c.shardline(0, "init", "--force").says("wrote " + prWorkflow)
	if c.read(".github/workflows/shardline-mine.yml") != "mine" {
		t.Error("init touched a workflow that was never its own")
	}
}

func TestANewProjectAsTheManualHasIt(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "", map[string]string{"myproject/__init__.py": "", "tests/test_a.py": ""}).withoutConfig()
	c.shardline(0, "init").says("shardline markers", "Then delete "+config.DefaultPath)
	shown := blocks(pages(t)[filepath.Join(testenv.Root(), "docs", "getting-started.md")], "python")[0]
	c.write(map[string]string{"myproject/ci.py": c.shardline(0, "markers").stdout, "tests/test_a.py": strings.ReplaceAll("\n"+shown, "\n   ", "\n")[1:]})
	c.shardline(2, "local").says("delete this file")
	c.withoutConfig().shardline(0, "init").omits("shardline markers")
	c.shardline(0, "local").says("Green: 1 passed")

	c.write(map[string]string{"tests/deep/b_test.py": c.read("tests/test_a.py"), "tests/helper.py": "", "manual/test_c.py": c.read("tests/test_a.py")})
	c.shardline(0, "check").says("tests/deep/b_test.py:5: warning: this file never runs").omits("helper").omits("manual")
	c.shardline(2, "-C", c.path("tests/deep"), "check").says("add -C " + c.root).omits("init")
}

func TestInitTakesOverFromRunSuite(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "", map[string]string{
		"test/run_suite.py":           "",
		"test/r/test_a.py":            script(`register_npu_ci(9, "base-test-npu")`, "print()"),
		"test/r/test_b.py":            script(`register_npu_ci(9, "nightly-b", nightly=True)`, "print()"),
		".github/workflows/slash.yml": "on: issue_comment # /rerun-failed-ci",
		".github/workflows/stale.yml": "on: issue_comment",
	}).withoutConfig()
	c.shardline(0, "init").says("1 pool and", "Remove .github/workflows/slash.yml").omits("stale.yml").omits("Remove .github/workflows/shardline")
	output{t, c.read(config.DefaultPath), ""}.says("workdir: test\n", `suites: ["nightly-*"]`)
}
