package shards_test

import (
	"testing"

	"github.com/shardline/shardline/shards"
)

// foldAll adds a run of the pipeline for each result.
func foldAll(h *shards.History, pipeline string, results ...shards.Result) *shards.History {
	for _, result := range results {
		run := shards.PastRun{ID: 1}
		if h != nil {
			run.ID += h.Runs[len(h.Runs)-1].ID
		}
		h = h.Fold(run, &shards.Verdict{Pipeline: pipeline, Tests: []shards.Result{result}})
	}
	return h
}

// plannedIn returns a.py as the pipeline plans it.
func plannedIn(t *testing.T, pipeline string, h *shards.History) shards.PlannedTest {
	t.Helper()
	return mustPlan(t, shards.Request{
		Tests:    []shards.Test{{TestID: pastID("a.py"), EstTime: 5}},
		Pools:    shards.Pools{{Name: "p", Backend: "cuda", Suites: shards.Globs{"*"}, MaxRunners: 1}},
		Pipeline: shards.Pipeline{Name: pipeline, Suites: shards.Globs{"*"}},
		History:  h,
	}).Shards[0].Tests[0]
}

func passes(count int, seconds float64) (all []shards.Result) {
	for range count {
		all = append(all, ended("a.py", shards.StatusPassed, seconds, nil))
	}
	return all
}

func TestAFailureCountsOnlyInItsOwnPipeline(t *testing.T) {
	h := foldAll(nil, "nightly", ended("a.py", shards.StatusFailed, 1, &shards.Failure{Signature: "sig"}))
	if test := plannedIn(t, "pr", h); test.BrokenAs != "" || test.Why != "" {
		t.Errorf("pr took over the nightly failure: %+v", test)
	}
	h = foldAll(h, "pr", passes(12, 1)...)
	if test := plannedIn(t, "nightly", h); test.BrokenAs != "sig" || test.Why != "it failed lately" {
		t.Errorf("passes in pr hide the nightly failure: %+v", test)
	}
	if test := plannedIn(t, "nightly", foldAll(h, "nightly", passes(1, 1)...)); test.BrokenAs != "" {
		t.Errorf("a nightly pass did not fix it: %+v", test)
	}
}

func TestAPipelinePrefersItsOwnDurations(t *testing.T) {
	h := foldAll(nil, "nightly", passes(2, 900)...)
	if got := plannedIn(t, "pr", h).Estimate; got != 900 {
		t.Errorf("with no pass of its own, pr expects %v s, want the nightly's 900", got)
	}
	for _, count := range []int{1, 70} { // the second is more runs than the history keeps
		h = foldAll(h, "pr", passes(count, 100)...)
		if pr, nightly := plannedIn(t, "pr", h).Estimate, plannedIn(t, "nightly", h).Estimate; pr != 100 || nightly != 900 {
			t.Errorf("after %d passes in pr: pr expects %v s and nightly %v s, want 100 and 900", count, pr, nightly)
		}
	}
	if kept := len(h.Tests[0].Timings); kept != 9 {
		t.Errorf("kept %d durations, want 7 of pr and 2 of nightly", kept)
	}
}

func TestADurationOutlivesItsRun(t *testing.T) {
	h := foldAll(nil, "pr", passes(1, 300)...)
	for range 60 {
		h = foldAll(h, "pr", ended("a.py", shards.StatusNotRun, 0, nil))
	}
	if got := plannedIn(t, "pr", foldAll(h, "pr", passes(1, 100)...)).Estimate; got != 200 {
		t.Errorf("got %v s, want the mean of both passes", got)
	}
}
