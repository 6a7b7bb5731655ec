package action

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/shards"
)

func TestOwnLinesCannotBecomeCommands(t *testing.T) {
	var log strings.Builder
	fmt.Fprint(Open(os.Getenv, &log), "::error::a\n \u00a0::add-mask::b\r::c\nfile.py::Case ##[error]d\n")
	if want := ": :error::a\n \u00a0: :add-mask::b\r: :c\nfile.py::Case ## [error]d\n"; log.String() != want {
		t.Errorf("got %q, want %q", log.String(), want)
	}
}

func TestOutputIsOneLine(t *testing.T) {
	if err := Open(os.Getenv, nil).Output("a", "b\nc=d"); err == nil {
		t.Error("a line break was let through")
	}
}

func TestSummaryStaysWithinTheLimit(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "summary")
	job := Open(func(name string) string {
		return map[string]string{"GITHUB_STEP_SUMMARY": file, "RUNNER_TEMP": dir}[name]
	}, nil)
	if _, err := job.Confine(nil); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"first test", "second test", strings.Repeat("x", 3<<20), "last test"} {
		if err := os.WriteFile(job.testSummary, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		job.takeTestSummary()
	}
	job.Summarize("ours")
	if err := job.Close(); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(file); string(text) != "ours\n\nfirst test\n\nsecond test\n\nlast test\n\nGitHub's size limit left no room for 1 part of this summary.\n" {
		t.Errorf("the summary is %.200q", text)
	}
}

func TestParseEnvFile(t *testing.T) {
	got := parseEnvFile("A=1<<2\n\nB<<END\nx\ny=z\nEND\nC<<E\nE\nD=")
	if want := []string{"A=1<<2", "B=x\ny=z", "C=", "D="}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzParseEnvFile(f *testing.F) {
	f.Add("A<<E\nx\nE\nB=1")
	f.Add("<<")
	f.Fuzz(func(t *testing.T, text string) {
		for _, pair := range parseEnvFile(text) {
			if !strings.Contains(pair, "=") {
				t.Errorf("%q is no assignment", pair)
			}
		}
	})
}

func TestMatrix(t *testing.T) {
	cfg := &config.Config{Pools: map[string]config.Pool{"npu": {PoolJob: config.PoolJob{Container: config.Container{Image: "cann:8"}}}}}
	tests := slices.Repeat([]shards.PlannedTest{{TestID: shards.TestID{Suite: "s"}, Estimate: 600}}, 6)
	plan := &shards.Plan{Shards: []shards.Shard{{ID: "npu-1", Wave: 2, Pool: "npu", Estimate: 3600, Tests: tests}}}
	if matrix, err := Matrix(cfg, plan, 1); matrix != "" || err != nil {
		t.Errorf("an empty wave gives %q, %v", matrix, err)
	}
	matrix, _ := Matrix(cfg, plan, 2)
	var legs []Leg
	if err := json.Unmarshal([]byte(matrix), &legs); err != nil || legs[0].Minutes != 3*60+2*20+spareMinutes || legs[0].Image != "cann:8" || legs[0].Suites != "s" {
		t.Errorf("got %s, %v", matrix, err)
	}
	plan.Shards = slices.Repeat(plan.Shards, maxLegs+1)
	if _, err := Matrix(cfg, plan, 2); err == nil || !strings.Contains(err.Error(), "257 shards") {
		t.Errorf("got %v for too many shards", err)
	}
}
