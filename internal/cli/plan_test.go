package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/ci/history"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/shards"
)

const selecting = `
tests: {include: ["t/**/*.py"], exclude: ["**/conftest.py", "t/helpers/*"]}
pools:
  cpu: {backend: cpu, suites: ["*"], runs-on: [x]}
  npu: {backend: npu, suites: ["*"], runs-on: [y]}
pipelines:
  pr: {suites: ["*"], first: [smoke]}
changes:
  ignore: ["docs/**", "**/*.md", ".github/**"]
  only:
    - {paths: ["src/npu/**"], backends: [npu]}
    - {paths: ["src/lora/**", "docs/lora.md"], suites: ["lora*"]}
`

func TestSelection(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, selecting, map[string]string{
		"t/smoke.py":        script(`register_cpu_ci(1, "smoke")`, "print()"),
		"t/alone.py":        cpuScript(1, "print()"),
		"t/sub/base.py":     script(`register_cpu_ci(1, "s", disabled="slow")`, "print()"),
		"t/direct.py":       cpuScript(1, "import base"),
		"t/chain.py":        cpuScript(1, "from direct import x"),
		"t/helpers/kit.py":  "import far\n",
		"lib/far.py":        "from sub import base\n",
		"t/helped.py":       cpuScript(1, "import kit"),
		"t/orphan.py":       cpuScript(1, "import gone"),
		"t/fixtures.py":     cpuScript(1, "print()"),
		"t/sub/conftest.py": "from fixtures import *\n",
		"t/ascend.py":       script(`register_npu_ci(1, "s")`, "print()"),
		"t/lora.py":         script(`register_cpu_ci(1, "lora-1")`, "print()"),
	})
	const all = "alone ascend chain direct fixtures helped lora orphan smoke"
	for changed, want := range map[string]string{
		"t/alone.py":                    "alone smoke",
		"\ufeff./t/alone.py\r\n\r\n":    "alone smoke",
		"t/sub/base.py":                 "chain direct helped smoke",
		"t/gone.py\nt/alone.py":         "alone orphan smoke",
		"docs/a b.rst\nREADME.md":       "smoke",
		"src/npu/算子.py":                 "ascend smoke",
		"docs/lora.md\nt/alone.py":      "alone lora smoke",
		"":                              all,
		"t/alone.py\nsrc/core.py":       all,
		"t/sub/conftest.py":             all,
		"t/fixtures.py":                 all,
		"t/helpers/kit.py":              all,
		"t/data.json":                   all,
		"t/__init__.py":                 all,
		"T/Alone.py":                    all,
		"x.md\n.github/shardline.yml\n": all,
	} {
		c.write(map[string]string{"changed.txt": changed})
		plan := c.plan("--changed", c.path("changed.txt"))
		if ran := namesIn(plan); strings.Join(ran, " ") != want || len(ran)+len(plan.Skipped) != 10 {
			t.Errorf("%q runs %v and skips %d, want %s", changed, ran, len(plan.Skipped), want)
		}
	}
	c.write(map[string]string{"changed.txt": "docs/ci.yml", "docs/ci.yml": selecting})
	c.shardline(0, "plan", "--config", "docs/ci.yml", "--changed", c.path("changed.txt")).says("9 tests", "a change to docs/ci.yml may affect any test")
}

func TestSelectionFollowsEveryWayToAModule(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, selecting, map[string]string{
		"t/base.py":          cpuScript(1, "print()"),
		"t/alone.py":         cpuScript(1, "print()"),
		".ci/kit.py":         "import base\n",
		"t/hidden.py":        cpuScript(1, "import kit"),
		"t/linked.py":        cpuScript(1, "import alias"),
		"t/pkg/__init__.py":  "import base\n" + `register_cpu_ci(1, "s", disabled="no test")`,
		"t/pkg/in/member.py": cpuScript(1, "print()"),
		"docs/example.py":    "",
		"t/example_runs.py":  cpuScript(1, "import example"),
	})
	if err := os.Symlink("t/base.py", c.path("alias.py")); err != nil {
		t.Fatal(err)
	}
	for changed, want := range map[string]string{
		"t/base.py":        "base hidden linked member",
		"t/alone.py":       "alone",
		"docs/example.py":  "example_runs",
		"docs/conftest.py": "",
	} {
		c.write(map[string]string{"changed.txt": changed})
		if ran := namesIn(c.plan("--changed", c.path("changed.txt"))); strings.Join(ran, " ") != want {
			t.Errorf("%q runs %v, want %s", changed, ran, want)
		}
	}
}

// namesIn returns the sorted module names of the tests that a plan runs.
func namesIn(plan *shards.Plan) (names []string) {
	for _, shard := range plan.Shards {
		for _, test := range shard.Tests {
			names = append(names, strings.TrimSuffix(filepath.Base(test.File), ".py"))
		}
	}
	slices.Sort(names)
	return names
}

func TestChangesSectionIsChecked(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool+"changes:\n  only:\n    - {paths: [a]}\n    - {paths: [b], backends: [npux]}\n", nil)
	c.shardline(2, "plan").says("changes.only.1.suites is missing", `changes.only.2.backends cannot be "npux"`)
}

func TestExplain(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool, map[string]string{
		"t/a.py":      cpuScript(5, "print()"),
		"t/b.py":      cpuScript(90, "print()"),
		"t/off.py":    script(`register_cpu_ci(1, "s", disabled="slow")`, "print()"),
		"changed.txt": "t/b.py\nsrc.py",
	})
	c.shardline(0, "plan").says("Expected time to green: 1m35s", "The pool cpu decides it; one more runner there would save 5.0s")
	c.shardline(0, "plan", "--explain", "b.py").says("t/b.py (s)", "pool cpu", "wave 1, the only one", "number 2 of 2, about 5.0s", "1m30s by its est_time").omits("a.py")
	c.shardline(0, "plan", "--explain", "b.py", "--changed", c.path("changed.txt")).says("because the change adds or edits it", "number 1 of 2")
	c.shardline(0, "plan", "--explain", "off").says("skipped, disabled: slow")
	c.shardline(2, "plan", "--explain", "of.py").says("off.py")
}

func TestPlanWithoutAUsableHistory(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool, map[string]string{"t/a.py": cpuScript(5, "print()"), "torn": `{"version":1,"ru`, "newer": `{"version":9,"runs":[]}`, "empty": ""})
	plain := c.shardline(0, "plan", "--json").stdout
	for _, file := range []string{"missing", "torn", "newer", "empty", "t"} {
		if c.shardline(0, "plan", "--json", "--history", c.path(file)).says("no history, so the plan uses est_time", file).stdout != plain {
			t.Errorf("the history %q changed the plan", file)
		}
	}
}

func TestLocalLearns(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool+"retries: 0\n", map[string]string{"t/a.py": cpuScript(400, "print()"), "t/b.py": cpuScript(500, "assert TRY > 1")})
	c.shardline(2, "timings").says("shardline local")
	c.shardline(1, "local").omits("history")
	c.shardline(0, "plan", "--history", c.path(".shardline/history.json"), "--explain", "b.py").says("because it failed lately")
	c.shardline(0, "local", "--resume")
	c.shardline(0, "local", "--resume")
	var timings []project.Timing
	c.shardline(0, "timings", "--json").decode(&timings)
	if len(timings) != 2 || timings[0].Passes != 1 || timings[1].Passes != 1 || timings[0].Measured > 100 {
		t.Errorf("got %+v, want one short pass of each", timings)
	}
}

func TestTimingsWriteChangesNoOtherByte(t *testing.T) {
	t.Parallel()
	source := func(seconds float64) string {
		return fmt.Sprintf("#!/bin/python\r\n# 3600 秒\r\nregister_cpu_ci( est_time = %v , suite='s')\r\nregister_npu_ci(3600, 's')\r\nif __name__ == '__main__': print()", seconds)
	}
	c := newCheckout(t, onePool, nil)
	measured, verdict := []float64{2100, 1300, 600, 400, 100, 3500}, &shards.Verdict{}
	for i, seconds := range measured {
		file := fmt.Sprintf("t/%d.py", i)
		c.write(map[string]string{file: source(3600)})
		verdict.Tests = append(verdict.Tests, shards.Result{TestID: shards.TestID{File: file, Backend: "cpu", Suite: "s"}, Status: shards.StatusPassed, Seconds: seconds + 0.2})
	}
	if err := history.Write(c.path("h.json"), new(shards.History).Fold(shards.PastRun{ID: 1}, verdict)); err != nil {
		t.Fatal(err)
	}
	c.shardline(0, "timings", "--history", c.path("h.json")).says("t/4.py", "est_time=100", "t/3.py", "t/2.py", "t/1.py", "t/0.py", "6 of 12 tests measured, 5 more than 20% off")
	c.shardline(0, "timings", "--history", c.path("h.json"), "--write").says("corrected est_time in 5 files")
	measured[5] = 3600
	for i, seconds := range measured {
		file := fmt.Sprintf("t/%d.py", i)
		if info, _ := os.Stat(c.path(file)); c.read(file) != source(seconds) || info.Mode() != 0o755 {
			t.Errorf("%s has mode %v and is %q", file, info.Mode(), c.read(file))
		}
	}
}
