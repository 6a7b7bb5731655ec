package cli

import (
	"strings"
	"testing"
)

const mixedFleet = `
tests: {include: ["t/**/*.py"]}
pools:
  cpu:   {backend: cpu,  suites: ["cpu-*"], runs-on: [x]}
  npu:   {backend: npu,  suites: ["npu-a*"], runs-on: [y]}
  other: {backend: npu,  suites: ["npu-ab"], runs-on: [z]}
pipelines:
  pr: {suites: ["cpu-*", "npu-a*", "npu-c", "cuda-*"]}
suites:
  "perf-*": {elsewhere: true}
`

func TestCheckReportsEverythingAtOnce(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, mixedFleet, map[string]string{
		"t/a_fine.py":      script(`register_npu_ci(1, "npu-a")`, "pass"),
		"t/b_no_pool.py":   script(`register_npu_ci(1, "npu-c")`, "pass"),
		"t/c_two_pools.py": script(`register_npu_ci(1, "npu-ab")`, "pass"),
		"t/d_orphan.py":    script(`register_npu_ci(est_time=60, suite="npu-x")`, "pass"),
		"t/e_no_main.py":   "register_cpu_ci(est_time=10, suite='cpu-a')\ndef test_x(): assert False\n",
		"t/f_bare.py":      "print('no registration')\n",
		"t/g_elsewhere.py": script(`register_npu_ci(1, "perf-1")`, "pass"),
		"t/h_disabled.py":  "register_npu_ci(1, 'npu-c', disabled='')\n",
		"t/i_backend.py":   script(`register_cuda_ci(1, "cuda-a")`, "pass"),
		"t/j_nightly.py":   script(`register_cpu_ci(1, "cpu-a", nightly=True)`, "pass"),
	})
	c.shardline(1, "check").says(
		"t/d_orphan.py:3: warning", `"npu-x"`, `nearest known one is "npu-a"`,
		"t/i_backend.py:3: warning", "no pool has that backend", "t/j_nightly.py:3: warning", "nightly",
		"t/b_no_pool.py:3: error: no npu pool takes", "t/c_two_pools.py:3: error: the pools npu and other",
		"t/e_no_main.py", "__main__", "t/f_bare.py", "4 errors",
	).omits("a_fine").omits("g_elsewhere").omits("h_disabled")
}

func TestCheckGoesOnPastABadKey(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool+"retrys: 1\n", map[string]string{"t/bare.py": "\n"})
	c.shardline(1, "check").says(`shardline.yml:7: error: retrys is an unknown key; did you mean "retries"?`, "t/bare.py")
	c.shardline(2, "plan").says("retrys")
}

func TestFindingNoTestIsAnError(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool, nil)
	c.shardline(1, "check").says("finds no test file")
	c.shardline(2, "plan").says("selects no test")
	c.shardline(2, "local").says("selects no test")
}

func TestOneBadRegistrationStopsNobodyElse(t *testing.T) {
	t.Parallel()
	for name, bad := range map[string]string{
		"malformed": script(`register_cpu_ci(est_time=SLOW, suite="cpu-a")`, "pass"),
		"no pool":   script(`register_npu_ci(1, "npu-c")`, "pass"),
		"no main":   "register_cpu_ci(1, 'cpu-a')\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCheckout(t, mixedFleet, map[string]string{
				"t/good.py": script(`register_npu_ci(1, "npu-a")`, "pass"), "t/bad.py": bad, "changed.txt": "t/bad.py\n",
			})
			c.shardline(1, "plan", "--changed", c.path("changed.txt")).says("t/bad.py")
			c.plan()
			c.run(0, "npu-1")
			c.wantVerdict(1, statuses{"good": "passed"})
			c.shardline(1, c.onPlan("verdict")...).says("t/bad.py", "Red")
		})
	}
}

func TestUnselectedRegistrationNeverAffectsAVerdict(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, mixedFleet, map[string]string{
		"t/good.py": script(`register_npu_ci(1, "npu-a")`, "pass"), "t/no_main.py": "register_cpu_ci(1, 'unselected')\n",
	})
	c.shardline(0, "local").says("Green: 1 passed")
}

func TestPytestNeedsNoMainBlock(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool+`command: [python3, -m, pytest, "{file}"]`, map[string]string{"t/a.py": "register_cpu_ci(1, 's')\ndef test_x(): pass\n"})
	c.shardline(0, "check").says("0 errors")
}

func TestChangeListNamesItsBadLine(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool, map[string]string{"t/测试 a.py": cpuScript(1, "pass"), "status.txt": "README.md\nM\tt/a.py\n"})
	c.shardline(2, "plan", "--changed", c.path("status.txt")).says("status.txt:2", "--name-only")
	c.write(map[string]string{"gbk.txt": "t/\xb2\xe2\xca\xd4 a.py\n"})
	c.shardline(2, "plan", "--changed", c.path("gbk.txt")).says("gbk.txt:1", "not UTF-8")
	for _, line := range []string{`"t/\346\265\213\350\257\225 a.py"`, "./t/测试 a.py ", `t\测试 a.py`} {
		c.write(map[string]string{"changed.txt": line + "\r\n"})
		if test := c.plan("--changed", c.path("changed.txt")).Shards[0].Tests[0]; !test.Changed || !strings.Contains(test.File, "测试") {
			t.Errorf("%s: %+v", line, test)
		}
	}
}

func TestSeveralChangedPathsOnOneLineRunEverything(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, onePool+`changes: {ignore: ["**/*.md"]}`, map[string]string{"t/a.py": cpuScript(1, "pass"), "lib.py": ""})
	for line, shards := range map[string]int{"t/a.py lib.py": 1, "lib.py,README.md": 1, "t/now deleted.py": 0} {
		c.write(map[string]string{"changed.txt": line + "\n"})
		if plan := c.plan("--changed", c.path("changed.txt")); len(plan.Shards) != shards {
			t.Errorf("%s: got %d shards, want %d", line, len(plan.Shards), shards)
		}
	}
}
