package shards_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shardline/shardline/shards"
)

var suspect, bystander = shards.TestID{File: "a.py"}, shards.TestID{File: "b.py"}

func blamePlan(onOtherCommits ...string) *shards.Plan {
	shard := shards.Shard{ID: "p-1", Wave: 1, Pool: "p", Tests: []shards.PlannedTest{{TestID: suspect}, {TestID: bystander}}}
	return &shards.Plan{
		Version: shards.PlanVersion, Pipeline: "pr", Commit: "c1", Shards: []shards.Shard{shard},
		Pools: shards.Pools{{Name: "p", MaxRunners: 1}}, OnOtherCommits: onOtherCommits,
	}
}

// handBack records what shards do that know nothing of each other. Each job is "runner kind".
func handBack(plan *shards.Plan, inInstall bool, jobs ...string) *shards.Journal {
	journal := shards.NewJournal(plan)
	for i, job := range jobs {
		runner, kind, _ := strings.Cut(job, " ")
		why := &shards.Failure{Cause: shards.CauseMachine, Kind: kind, Signature: kind, InInstall: inInstall}
		try := shards.Try{Outcome: shards.OutcomeFailed, Shard: fmt.Sprint("p-", i+1), Attempt: 1, Runner: runner, Failure: why}
		if !inInstall {
			journal.Record(suspect, try)
		}
		try.Outcome = shards.OutcomeHandedBack
		journal.Record(suspect, try)
		journal.Record(bystander, try)
	}
	return journal
}

func TestASecondMachineTestsTheBlame(t *testing.T) {
	for _, c := range []struct {
		jobs     []string
		cause    shards.Cause
		culprits string
	}{
		{[]string{"a port"}, shards.CauseMachine, "a"},
		{[]string{"a port", "a port"}, shards.CauseMachine, "a"},
		{[]string{"a port", "b disk"}, shards.CauseMachine, "a,b"},
		{[]string{"a port", "b port"}, shards.CauseCode, ""},
		{[]string{"a port", "b port", "c port"}, shards.CauseCode, ""},
		{[]string{"a download", "b download"}, shards.CauseNetwork, "the network"},
		{[]string{"a driver"}, shards.CauseMachine, "a"},
		{[]string{"a driver", "b driver"}, shards.CauseFleet, "the whole fleet"},
	} {
		for _, inInstall := range []bool{false, true} {
			plan := blamePlan("driver")
			journal := handBack(plan, inInstall, c.jobs...)
			v := shards.Judge(plan, journal)
			if v.Green() || v.Tests[0].Failure.Cause != c.cause || strings.Join(v.Culprits(), ",") != c.culprits {
				t.Errorf("%q, install %v: %+v, at fault: %q", c.jobs, inInstall, v.Tests[0].Failure, v.Culprits())
			}
			named, recovers := len(v.FaultyRunners()) > 0, len(plan.WithRecovery(journal).Recovery) > 0
			if named != (c.cause == shards.CauseMachine) || recovers != (c.cause != shards.CauseCode) {
				t.Errorf("%q, install %v: names a runner: %v; recovers: %v", c.jobs, inInstall, named, recovers)
			}
		}
	}
}

func TestTheRecoveryWaveCarriesTheFirstTryAndNoPass(t *testing.T) {
	plan := blamePlan()
	recovered := plan.WithRecovery(handBack(plan, false, "a port"))
	pass := shards.NewJournal(plan).Record(suspect, shards.Try{Outcome: shards.OutcomePassed, Attempt: 1})
	recovered.Suspected = append(recovered.Suspected, pass)
	text, _ := json.Marshal(recovered)
	read, err := shards.ParsePlan(text)
	if err != nil || read.ID() != plan.ID() {
		t.Fatalf("the plan has changed: %v", err)
	}
	journal := shards.NewJournal(read)
	why := &shards.Failure{Cause: shards.CauseMachine, Signature: "port"}
	got := journal.Blame(suspect, shards.Try{Outcome: shards.OutcomeFailed, Runner: "b", Failure: why})
	if got.Cause != shards.CauseCode || journal.Done(suspect, "") {
		t.Errorf("%+v, done: %v", got, journal.Done(suspect, ""))
	}
}

func TestTheHistoryTellsWhatOtherCommitsMeet(t *testing.T) {
	plan := blamePlan()
	planned := func(history *shards.History, commit string) []string {
		next, err := shards.NewPlan(shards.Request{
			Tests:    []shards.Test{{TestID: shards.TestID{File: "a.py", Backend: "cpu", Suite: "s"}}},
			Pools:    shards.Pools{{Name: "p", Backend: "cpu", Suites: shards.Globs{"s"}, MaxRunners: 1}},
			Pipeline: shards.Pipeline{Name: "pr", Suites: shards.Globs{"s"}}, Commit: commit, History: history,
		})
		if err != nil {
			t.Fatal(err)
		}
		return next.OnOtherCommits
	}
	journal := handBack(plan, false, "a driver", "b driver")
	history := new(shards.History).Fold(shards.PastRun{ID: 1}, shards.Judge(plan, journal))
	if got := planned(history, "c2"); !slices.Equal(got, []string{"driver"}) || planned(history, "c1") != nil {
		t.Errorf("another commit learns of %q, and the same one of %q", got, planned(history, "c1"))
	}
	cured := handBack(plan, false, "a driver")
	cured.Record(suspect, shards.Try{Outcome: shards.OutcomePassed, Attempt: 2, Runner: "b"})
	for id := range int64(5) {
		history = history.Fold(shards.PastRun{ID: 2 + id}, shards.Judge(plan, cured))
	}
	if got := planned(history, "c2"); got != nil {
		t.Errorf("an old error, or one that another machine did not have, still counts: %q", got)
	}
}
