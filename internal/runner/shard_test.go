package runner_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/internal/runner/proc"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/shards"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

const configuration = `
tests: {include: ["*.sh"]}
command: [sh, "{file}"]
retries: 1
pools:
  cpu: {backend: cpu, suites: [unit], runs-on: [small]}
  npu: {backend: npu, suites: [unit], runs-on: [large], devices: 1}
pipelines:
  pr: {suites: [unit]}
`

// newHost returns a host whose plan has one shard, with the scripts as a.sh, b.sh and so on.
func newHost(t *testing.T, pool string, scripts ...string) *runner.Host {
	t.Helper()
	cfg, err := config.Parse("shardline.yml", []byte(configuration))
	if err != nil {
		t.Fatal(err)
	}
	shard := shards.Shard{ID: "one", Wave: 1, Pool: pool}
	files := map[string]string{}
	for i, script := range scripts {
		id := shards.TestID{File: string(rune('a'+i)) + ".sh", Backend: pool, Suite: "unit"}
		files[id.File] = script
		shard.Tests = append(shard.Tests, shards.PlannedTest{TestID: id})
	}
	return &runner.Host{
		Root: testenv.Tree(t, files), Results: t.TempDir(), Config: cfg, Env: os.Environ(), Name: "here", Attempt: 1,
		Plan:     &shards.Plan{Version: shards.PlanVersion, Pipeline: "pr", Shards: []shards.Shard{shard}},
		Observer: terminal.Lines{Out: io.Discard}, Logf: t.Logf,
	}
}

// run runs the shard, and returns the outcomes of each test's tries as the stored journal has them.
func run(t *testing.T, host *runner.Host) ([]string, error) {
	t.Helper()
	runErr := host.With(host.Plan.Shards[0], func(s *runner.Shard) error { return s.Run(t.Context()) })
	journal, err := results.Read(host.Results, host.Plan)
	if err != nil {
		t.Fatal(err)
	}
	var tests []string
	for _, result := range shards.Judge(host.Plan, journal).Tests {
		var outcomes []string
		for _, try := range result.Tries {
			outcomes = append(outcomes, string(try.Outcome))
		}
		tests = append(tests, strings.Join(outcomes, " "))
	}
	return tests, runErr
}

const (
	passes = "true"
	fails  = "echo AssertionError; exit 1"
	flaky  = "test -e tried || { touch tried; exit 1; }"
)

func TestWhatIsTriedAndTriedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		first              string
		changed, keepGoing bool
		want               []string
	}{
		"a flake":                 {first: flaky, want: []string{"failed passed", "passed"}},
		"a flake in a change":     {first: flaky, changed: true, want: []string{"failed", ""}},
		"a failure":               {first: fails, want: []string{"failed failed", ""}},
		"a failure, keep going":   {first: fails, keepGoing: true, want: []string{"failed failed", "passed"}},
		"a file that cannot load": {first: "echo 'SyntaxError: no'; exit 1", want: []string{"failed", ""}},
	} {
		host := newHost(t, "cpu", c.first, passes)
		host.KeepGoing = c.keepGoing
		host.Plan.Shards[0].Tests[0].Changed = c.changed
		got, err := run(t, host)
		if err != nil || !cmp.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestAPassIsKeptUntilItsFileChanges(t *testing.T) {
	host := newHost(t, "cpu", "printf a >> ran", "printf b >> ran")
	for range 2 {
		if _, err := run(t, host); err != nil {
			t.Fatal(err)
		}
		testenv.Write(t, host.Root, map[string]string{"b.sh": "printf B >> ran"})
	}
	if ran, _ := os.ReadFile(filepath.Join(host.Root, "ran")); string(ran) != "abB" {
		t.Errorf("ran %q", ran)
	}
}

func TestAFaultHandsTheRestBack(t *testing.T) {
	const back = string(shards.OutcomeHandedBack)
	fullDisk := newHost(t, "cpu", passes, "echo 'OSError: No space left on device'; exit 1", passes)
	noDriver := newHost(t, "npu", passes, passes)
	noDriver.Env = []string{"PATH=" + t.TempDir()}
	for _, c := range []struct {
		host *runner.Host
		kind string
		want []string
	}{
		{fullDisk, "disk", []string{"passed", "failed failed " + back, back}},
		{noDriver, "device", []string{back, back}},
	} {
		got, err := run(t, c.host)
		handedBack, ok := errors.AsType[*runner.HandedBackError](err)
		if !ok || handedBack.Failure.Kind != c.kind || !machine.IsFault(err) || !cmp.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v", c.kind, got, err)
		}
	}
}
