package terminal

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/shards"
)

var (
	id      = shards.TestID{File: "a.py", Suite: "unit"}
	failure = &shards.Failure{Cause: shards.CauseCode, Reason: "no\x1b[2J", Cases: []string{"T.test"}, Lines: []string{"assert 0"}}
)

func TestVerdictLeadsWithTheFailure(t *testing.T) {
	failed := shards.Try{Outcome: shards.OutcomeFailed, Log: "a.1.log", Runner: "here"}
	var out strings.Builder
	VerdictView{Results: "out"}.Write(&out, &shards.Verdict{Pipeline: "pr", Tests: []shards.Result{
		{TestID: shards.TestID{File: "b.py", Suite: "unit"}, Status: shards.StatusNotRun},
		{TestID: id, Status: shards.StatusFailed, Failure: failure, Tries: []shards.Try{failed}},
	}})
	want := `FAILED a.py (unit)
  case: T.test
  | assert 0
  cause: ` + format.Cause(shards.CauseCode) + `: no [2J
  log: out/a.1.log (on here)
  reproduce: shardline local --pipeline pr --suite unit a.py

NOT RUN b.py (unit)
Red: 1 failed, 1 not run
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestLinesCallAPassAfterARetryFlaky(t *testing.T) {
	var out strings.Builder
	lines := Lines{Out: &out}
	info := runner.TryInfo{Shard: "cpu-1", Test: shards.PlannedTest{TestID: id}, Number: 1, Of: 2}
	lines.Finished(info, shards.Try{Outcome: shards.OutcomeFailed, Failure: failure, Seconds: 1}, true)
	info.Retry++
	lines.Finished(info, shards.Try{Outcome: shards.OutcomePassed, Seconds: 2, Leaks: []string{"server (7)"}}, false)
	want := `[cpu-1 1/2] failed a.py in 1.0s; trying again: no [2J
[cpu-1 1/2] flaky a.py in 2.0s; left behind: server (7)
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
