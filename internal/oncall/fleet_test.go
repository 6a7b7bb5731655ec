package oncall_test

import (
	"testing"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// suspectRun is a pull request's run whose test met one error on each runner, which handed it back.
func suspectRun(id int64, branch string, runners ...string) oncall.Run {
	run := oncall.Run{Run: github.Run{ID: id, Event: "pull_request", HeadBranch: branch, HeadSHA: string(rune('a' + id))}}
	result := shards.Result{TestID: test, Status: shards.StatusFailed}
	for _, runner := range runners {
		why := &shards.Failure{Cause: shards.CauseMachine, Signature: "port"}
		result.Tries = append(result.Tries, shards.Try{Outcome: shards.OutcomeFailed, Shard: runner, Attempt: 1, Runner: runner, Failure: why})
		run.Jobs = append(run.Jobs, oncall.Job{Fault: "its tests were handed back", Job: github.Job{
			Name: workflows.ShardJob(1, runner), RunID: id, Attempt: 1, Runner: runner, Status: github.Completed, CompletedAt: time.Now(),
		}})
	}
	run.Outcome = oncall.OutcomeOf(&shards.Verdict{Tests: []shards.Result{result}})
	return run
}

func TestAnErrorOnASecondMachineIsNoRunnersFault(t *testing.T) {
	for name, c := range map[string]struct {
		runs           []oncall.Run
		runners, fleet int
	}{
		"one machine":       {[]oncall.Run{suspectRun(1, "x", "a"), suspectRun(2, "y", "a")}, 1, 0},
		"one pull request":  {[]oncall.Run{suspectRun(1, "x", "a", "b"), suspectRun(2, "x", "a", "c")}, 0, 0},
		"two pull requests": {[]oncall.Run{suspectRun(1, "x", "a", "b"), suspectRun(2, "y", "a", "c")}, 0, 1},
	} {
		s := oncall.Snapshot{Runs: c.runs}
		fleet := s.FleetErrors()
		if len(s.Runners()) != c.runners || len(fleet) != c.fleet {
			t.Errorf("%s: runners %+v, fleet %+v", name, s.Runners(), fleet)
		} else if c.fleet > 0 && (fleet[0].Cause != shards.CauseFleet || fleet[0].Runs != 2) {
			t.Errorf("%s: %+v", name, fleet)
		}
	}
}
