package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/runner/device/devicetest"
	"github.com/shardline/shardline/shards"
)

// npuPools has a pool for each number of devices, whose suite has the pool's name.
const npuPools = `
tests: {include: ["t/**/*.py"]}
pools:
  x0: {backend: npu, suites: [x0], runs-on: [npu]}
  x1: {backend: npu, suites: [x1], runs-on: [npu], devices: 1}
  x2: {backend: npu, suites: [x2], runs-on: [npu], devices: 2}
  x4: {backend: npu, suites: [x4], runs-on: [npu], devices: 4}
pipelines:
  pr: {suites: ["*"]}
`

func npuScript(devices int, body string) string {
	return script(fmt.Sprintf(`register_npu_ci(1, "x%d")`, devices), body)
}

// npuSMI gives the checkout an npu-smi that prints the listings in turn.
func (c *checkout) npuSMI(listings ...string) devicetest.Tool {
	tool := devicetest.Printing(c.t, "npu-smi", listings...)
	c.env = tool.On(c.env)
	return tool
}

func TestDevices(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "", nil)
	c.npuSMI(strings.Replace(devicetest.NPUs(3, 90), "3000/", "NA /", 1))
	out := c.shardline(0, "devices", "--backend", "npu", "--json")
	const want = `[{"id":0,"total_mb":100000,"used_mb":null,"healthy":true},{"id":1,"total_mb":100000,"used_mb":90000,"healthy":true}]`
	if got := strings.Join(strings.Fields(out.stdout), ""); got != want {
		t.Errorf("got %s", got)
	}
	wait := []string{"devices", "wait", "--backend=npu", "--patience=0s"}
	c.shardline(3, wait...).says("dirty device: device 1")
	c.shardline(0, append(wait, "--free=0.1")...)
	c.shardline(2, append(wait, "--free=70")...).says("from 0 to 1")
	c.shardline(2, "devices", "--backend=tpu").says("cuda and npu")

	c.env = append(c.env, "ASCEND_RT_VISIBLE_DEVICES=0")
	c.shardline(0, "devices", "--backend=npu").says("0  910B4", "unknown", "yes", "1  910B4", "no")
	c.shardline(0, wait...)
	c.shardline(3, append(wait, "--count=2")...).says("too few devices")

	c.npuSMI("dcmi module initialize failed")
	c.shardline(3, "devices", "--backend=npu", "--json").says("dcmi module initialize failed")
}

func TestGateCostsOneQueryAFileAndNamesLeaks(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, npuPools, map[string]string{
		"t/a.py": npuScript(1, "pass"), "t/b.py": npuScript(1, "pass"), "t/c.py": npuScript(1, "pass"), "t/d.py": npuScript(0, "pass"),
	})
	npus := devicetest.NPUs
	tool := c.npuSMI(npus(3), npus(90), npus(60), npus(3), npus(3), npus(20))
	c.plan()
	c.run(0, "x0-1")
	c.run(0, "x1-1").says("t/a.py", "left behind: 87000 MiB on device 0", "waiting for the devices", "t/b.py")
	c.run(0, "x1-1")
	if tool.Calls() != 6 { // one first, one after each file, and two while the memory of a.py is released
		t.Errorf("%d queries", tool.Calls())
	}
	for _, result := range c.wantVerdict(0, statuses{"a": "passed", "b": "passed", "c": "passed", "d": "passed"}).Tests {
		want := map[string]string{"t/a.py": "87000 MiB on device 0", "t/c.py": "17000 MiB on device 0"}[result.File]
		if got := strings.Join(result.Tries[0].Leaks, ", "); got != want {
			t.Errorf("%s left %q, want %q", result.File, got, want)
		}
	}
}

func TestDirtyDeviceIsNotTheNextFilesFailure(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, npuPools+"device-wait: 0s\nfree-memory: 0.9", map[string]string{"t/a.py": npuScript(2, "pass"), "t/b.py": npuScript(2, "pass")})
	c.npuSMI(devicetest.NPUs(3, 3), devicetest.NPUs(3, 20))
	c.plan()
	c.run(3, "x2-1").says("after t/a.py left memory behind", "dirty device: device 1")
	c.wantRan("a")
	if b := c.wantVerdict(1, statuses{"a": "passed", "b": "not_run"}).Tests[1]; !b.HandedBack || !b.Failure.IsMachine() {
		t.Errorf("got %+v", b)
	}

	c.npuSMI(devicetest.NPUs(3, 3))
	c.run(0, "x2-1")
	c.wantRan("a b")
}

func TestSickRunnerStopsNoOtherPool(t *testing.T) {
	t.Parallel()
	for listing, want := range map[string]string{
		strings.Replace(devicetest.NPUs(3, 3), "OK", "Alarm", 1): "device 0 reports Alarm",
		devicetest.NPUs(3):                 "too few devices",
		"notice\ndcmi initialize failed\n": "dcmi initialize failed",
	} {
		c := newCheckout(t, npuPools+"device-wait: 0s", map[string]string{"t/a.py": npuScript(2, "pass"), "t/b.py": npuScript(0, "pass")})
		c.npuSMI(listing)
		c.env = append(c.env, "RUNNER_NAME=npu-17")
		c.plan()
		c.run(3, "x2-1").says("npu-17", want)
		c.run(0, "x0-1")
		if sick := c.wantVerdict(1, statuses{"a": "not_run", "b": "passed"}).FaultyRunners(); !slices.Equal(sick, []string{"npu-17"}) {
			t.Errorf("at fault: %v", sick)
		}
	}
}

func TestLocalSharesOutTheDevices(t *testing.T) {
	t.Parallel()
	// A test fails if another holds one of its devices, or unless five have been in use while it runs.
	const body = `import fcntl
ids = [int(i) for i in os.environ["ASCEND_RT_VISIBLE_DEVICES"].split(",")]
assert ids == sorted(ids) and len(ids) == int(NAME[-1]) and set(ids) <= {0, 1, 4, 5, 6, 7}, ids
for i in ids: fcntl.flock(os.open(f"device{i}", os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB)
while sum(name.startswith("device") for name in os.listdir()) < 5: time.sleep(0.01)`
	files := map[string]string{}
	for i, devices := range []int{4, 2, 2, 1, 1, 1} {
		files[fmt.Sprintf("t/t%d_%d.py", i, devices)] = npuScript(devices, body)
	}
	c := newCheckout(t, npuPools+"retries: 0\ntimeout: 60s", files)
	c.npuSMI(strings.Replace(devicetest.NPUs(3, 3, 90, 3, 3, 3, 3, 3, 3), "| 7  910B4 | OK", "| 7  910B4 | Alarm", 1))
	c.env = append(c.env, "ASCEND_RT_VISIBLE_DEVICES=0,1,2,3,4,5,6,7")
	c.shardline(0, "local").says("aside: device 2 has", "aside: device 3 reports Alarm")
	c.shardline(0, "local", "--resume")
	if ran := strings.Fields(c.read("ran")); len(ran) != len(files) {
		t.Errorf("ran %v", ran)
	}
}

func TestLocalDoesNotClaimWhatItCannotRun(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, npuPools, map[string]string{"t/a.py": npuScript(0, "pass"), "t/b.py": npuScript(2, "pass"), "t/c.py": npuScript(4, "pass")})
	c.npuSMI(devicetest.NPUs(3, 3))
	var verdict shards.Verdict
	c.shardline(3, "local", "--json").decode(&verdict)
	if notRun := verdict.With(shards.StatusNotRun); verdict.Green() || len(notRun) != 1 || notRun[0].File != "t/c.py" {
		t.Errorf("got %+v", verdict)
	}
	c.shardline(3, "local").says("4 needed, 2 usable")
	c.npuSMI("no driver")
	c.shardline(3, "local").says("no driver")
}

func TestLocalMovesOffADirtyDevice(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, npuPools+"device-wait: 0s", map[string]string{"t/a.py": npuScript(1, "pass"), "t/b.py": npuScript(1, "pass")})
	c.npuSMI(devicetest.NPUs(3, 3), devicetest.NPUs(3, 3), devicetest.NPUs(90, 3))
	c.shardline(0, "local", "--jobs=1").says("[npu.0 1/1] passed t/a.py", "left behind", "aside: device 0", "[npu.1 1/1] passed t/b.py")
}
