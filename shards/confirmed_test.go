package shards_test

import (
	"testing"

	"github.com/shardline/shardline/shards"
)

// The hand-back that follows a fault and a skip is missing if its upload failed. The tries must tell without it.
func TestASkipConfirmsAnEarlierFailureOnlyOnASoundMachine(t *testing.T) {
	code, machine := &shards.Failure{Cause: shards.CauseCode}, &shards.Failure{Cause: shards.CauseMachine}
	for name, c := range map[string]struct {
		runner    string
		attempt   int
		confirmed bool
	}{
		"a fault of the machine that skipped": {"a", 2, false},
		"a fault of another machine":          {"b", 2, true},
		"a fault in an earlier attempt":       {"a", 1, true},
	} {
		result := shards.Result{Status: shards.StatusFailed, Failure: code, Tries: []shards.Try{
			{Outcome: shards.OutcomeFailed, Failure: code, Runner: "a", Attempt: 1},
			{Outcome: shards.OutcomeFailed, Failure: machine, Runner: c.runner, Attempt: c.attempt},
			{Outcome: shards.OutcomeSkipped, Runner: "a", Attempt: 2},
		}}
		if got := result.ConfirmedIn(2); got != c.confirmed {
			t.Errorf("after %s: confirmed is %v, want %v", name, got, c.confirmed)
		}
	}
}
