package shards_test

import (
	"fmt"

	"github.com/shardline/shardline/shards"
)

func request() shards.Request {
	npu := func(file string, seconds float64) shards.Test {
		return shards.Test{TestID: shards.TestID{File: file, Backend: "npu", Suite: "base"}, EstTime: seconds}
	}
	return shards.Request{
		Tests:    []shards.Test{npu("test_moe.py", 900), npu("test_lora.py", 600), npu("test_rope.py", 300)},
		Pools:    shards.Pools{{Name: "a3", Backend: "npu", Suites: shards.Globs{"*"}, Devices: 2, MaxRunners: 2, Setup: 180}},
		Pipeline: shards.Pipeline{Name: "pr", Suites: shards.Globs{"base"}},
	}
}

func printShards(all []shards.Shard) {
	for _, shard := range all {
		fmt.Printf("%s, %.0f s:", shard.ID, shard.Estimate)
		for _, test := range shard.Tests {
			fmt.Print(" ", test.File)
		}
		fmt.Println()
	}
}

// Shards are balanced, and a file that the change touches runs first in its own.
func ExampleNewPlan() {
	r := request()
	r.Changed = []string{"test_lora.py"}
	plan, err := shards.NewPlan(r)
	if err != nil {
		panic(err)
	}
	printShards(plan.Shards)
	// Output:
	// a3-1, 900 s: test_moe.py
	// a3-2, 900 s: test_lora.py test_rope.py
}

// A test with no result is red, however well the others did.
func ExampleJudge() {
	plan, _ := shards.NewPlan(request())
	journal := shards.NewJournal(plan)
	moe := shards.TestID{File: "test_moe.py", Backend: "npu", Suite: "base"}
	rope := shards.TestID{File: "test_rope.py", Backend: "npu", Suite: "base"}
	journal.Record(rope, shards.Try{Attempt: 1, Outcome: shards.OutcomePassed})
	journal.Record(moe, shards.Try{Attempt: 1, Outcome: shards.OutcomeFailed})
	journal.Record(moe, shards.Try{Attempt: 2, Outcome: shards.OutcomePassed})

	verdict := shards.Judge(plan, journal)
	fmt.Println(verdict.Conclusion)
	for _, result := range verdict.Tests {
		fmt.Println(result.File, result.Status)
	}
	// Output:
	// failure
	// test_moe.py flaky
	// test_rope.py passed
	// test_lora.py not_run
}

// What a faulty machine handed back goes out again, and so does the shard of a runner that was lost.
func ExamplePlan_WithRecovery() {
	plan, _ := shards.NewPlan(request())
	journal := shards.NewJournal(plan)
	tests := plan.Shards[1].Tests
	journal.Record(tests[0].TestID, shards.Try{Attempt: 1, Outcome: shards.OutcomePassed})
	journal.Record(tests[1].TestID, shards.Try{Attempt: 1, Outcome: shards.OutcomeHandedBack})

	printShards(plan.WithRecovery(journal).Wave(shards.RecoveryWave))
	// Output:
	// a3-r1, 1500 s: test_moe.py test_lora.py
}

// What one run measured replaces est_time in the next plan.
func ExampleHistory_Fold() {
	r := request()
	plan, _ := shards.NewPlan(r)
	journal := shards.NewJournal(plan)
	journal.Record(r.Tests[0].TestID, shards.Try{Attempt: 1, Outcome: shards.OutcomePassed, Seconds: 240})

	r.History = r.History.Fold(shards.PastRun{ID: 1, Attempt: 1}, shards.Judge(plan, journal))
	plan, _ = shards.NewPlan(r)
	printShards(plan.Shards)
	// Output:
	// a3-1, 600 s: test_lora.py
	// a3-2, 540 s: test_moe.py test_rope.py
}
