package device

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/runner/device/devicetest"
)

func newChecker(t *testing.T, tool devicetest.Tool, need int, patience time.Duration, env ...string) *Checker {
	return &Checker{
		Driver: driverOf(t, "npu"), Env: append(tool.On(os.Environ()), env...), Logf: t.Logf,
		Need: need, Free: DefaultFree, Patience: patience, Timeout: DefaultTimeout,
	}
}

func TestCheckerJudgesAllVisibleDevices(t *testing.T) {
	npus := devicetest.NPUs
	for _, c := range []struct {
		name, output, env string
		need              int
		want              string
	}{
		{"at the limit", npus(3, 30), "", 2, ""},
		{"second is busy", npus(3, 31), "", 1, "dirty device: device 1 has 31000 of 100000 MiB in use (69% free, 70% wanted)"},
		{"busy but hidden", npus(3, 90), "ASCEND_RT_VISIBLE_DEVICES=0", 1, ""},
		{"too few", npus(3), "", 2, "too few devices: 2 needed, 1 visible"},
		{"descending", npus(3, 3), "ASCEND_RT_VISIBLE_DEVICES=1,0", 1, "does not ascend"},
		{"sick but free", strings.Replace(npus(3, 3), "OK", "Alarm", 1), "", 1, "device 0 reports Alarm"},
		{"memory unknown", strings.Replace(npus(3), "3000/", "NA /", 1), "", 1, ""},
		{"error text", "dcmi module initialize failed", "", 1, "dcmi module initialize failed"},
	} {
		tool := devicetest.Printing(t, "npu-smi", c.output)
		_, err := newChecker(t, tool, c.need, 0, c.env).Wait(t.Context())
		if (err == nil) != (c.want == "") || err != nil && (!machine.IsFault(err) || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestSlowReleaseIsNamedAndAwaited(t *testing.T) {
	npus := devicetest.NPUs
	tool := devicetest.Printing(t, "npu-smi", npus(3), npus(4), npus(90), npus(60), npus(3))
	checker := newChecker(t, tool, 1, time.Minute)
	for i, step := range []struct {
		calls int
		left  string
	}{{1, ""}, {2, "86000 MiB on device 0"}, {5, ""}} {
		if _, err := checker.Wait(t.Context()); err != nil || tool.Calls() != step.calls {
			t.Fatalf("before file %d: %v after %d queries, want %d", i, err, tool.Calls(), step.calls)
		}
		if left := strings.Join(checker.LeftBehind(t.Context()), ", "); left != step.left {
			t.Errorf("file %d left %q, want %q", i, left, step.left)
		}
	}
}

func TestCheckerDoesNotWaitForAMissingTool(t *testing.T) {
	if _, err := newChecker(t, devicetest.Tool{}, 1, time.Hour, "PATH="+t.TempDir()).Wait(t.Context()); err == nil || !strings.Contains(err.Error(), "after 0s: npu-smi gave no answer") {
		t.Errorf("got %v", err)
	}
}

func TestInterruptedWaitIsNoFault(t *testing.T) {
	tool := devicetest.Printing(t, "npu-smi", devicetest.NPUs(99))
	ctx, cancel := context.WithCancel(t.Context())
	checker := newChecker(t, tool, 1, time.Hour)
	checker.Logf = func(string, ...any) { cancel() }
	if _, err := checker.Wait(ctx); !errors.Is(err, context.Canceled) || machine.IsFault(err) {
		t.Errorf("got %v", err)
	}
}
