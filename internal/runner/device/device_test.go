package device

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/runner/device/devicetest"
	"github.com/shardline/shardline/internal/runner/proc"
	"github.com/shardline/shardline/internal/testenv"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

func driverOf(t *testing.T, backend string) Driver {
	t.Helper()
	driver, err := DriverOf(backend)
	if err != nil {
		t.Fatal(err)
	}
	return driver
}

func TestRealErrorsAreQuotedWhateverTheStatus(t *testing.T) {
	for name, backend := range map[string]string{
		"error-8005-init-failed.txt": "npu", "error-8020-device-in-use.txt": "npu", "error-driver-library-missing.txt": "npu", "map-910a.txt": "npu",
		"nvidia-error-no-driver.txt": "cuda", "nvidia-error-version-mismatch.txt": "cuda",
	} {
		raw, err := os.ReadFile(testenv.Shared(t, "data/devices/"+name))
		if err != nil {
			t.Fatal(err)
		}
		text, driver := string(raw), driverOf(t, backend)
		tool := devicetest.Printing(t, driver.Tool, text)
		_, err = driver.Query(t.Context(), tool.On(os.Environ()), DefaultTimeout)
		if !machine.IsFault(err) || !strings.Contains(err.Error(), strings.TrimSpace(text)) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestFailingTools(t *testing.T) {
	for script, want := range map[string]string{
		"echo '0, GPU-a, A40, 9, 0, 9, P0'; echo off the bus >&2; exit 15": "failed with status 15:\n0, GPU-a, A40, 9, 0, 9, P0\noff the bus",
		"yes": "more than 1 MiB",
	} {
		tool := devicetest.New(t, "nvidia-smi", script)
		if _, err := driverOf(t, "cuda").Query(t.Context(), tool.On(os.Environ()), DefaultTimeout); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 2*maxQuoted {
			t.Errorf("%s: %.200v", script, err)
		}
	}
}

func TestHungToolIsEndedWithItsChildren(t *testing.T) {
	tool := devicetest.New(t, "npu-smi", `echo opening
sleep 60 & echo $! >>pids
(sleep 60 & echo $! >>pids)
python3 -c 'import os, time; os.setsid(); time.sleep(60)' & echo $! >>pids
wait`)
	_, err := driverOf(t, "npu").Query(t.Context(), tool.On(os.Environ()), 2*time.Second)
	if !errors.Is(err, errNoAnswer) || !strings.Contains(err.Error(), "opening") {
		t.Errorf("got %v", err)
	}
	pids, _ := os.ReadFile(filepath.Join(tool.Dir, "pids"))
	if len(strings.Fields(string(pids))) != 3 {
		t.Fatalf("children: %q", pids)
	}
	for pid := range strings.FieldsSeq(string(pids)) {
		if number, _ := strconv.Atoi(pid); syscall.Kill(number, 0) == nil {
			t.Errorf("process %s lives on", pid)
		}
	}
}
