package shards

import (
	"cmp"
	"slices"
)

// The values of [PlannedTest.Why]: the reasons for which a test must be in wave 1.
const (
	whyChanged      = "the change adds or edits it"
	whyFailedBefore = "it failed on the pull request's previous commit"
	whyFailedLately = "it failed lately"
	whyFirst        = "its suite is listed under first"
)

const (
	// redShare is the share of runs that are taken to end red.
	redShare = 0.25
	// plainRisk is how likely a test that needs no accelerator is to fail, against one that does: authors can run it.
	plainRisk = 0.1
	// lately is how many of a test's latest results count.
	lately = 10
)

// candidate is a test that waits for its place.
type candidate struct {
	PlannedTest
	// risk is its chance of turning the run red. Only the proportions between tests matter.
	risk float64
	// stage is as the registration declares it, after a rank that puts the first suites ahead.
	stage string
}

// compareUrgency puts changed tests first, and then those most likely to fail per second.
func compareUrgency(a, b candidate) int {
	if a.Changed != b.Changed {
		if a.Changed {
			return -1
		}
		return 1
	}
	if order := cmp.Compare(b.risk/b.cost(), a.risk/a.cost()); order != 0 {
		return order
	}
	return a.Compare(b.TestID)
}

// assess gives each test its risk and its Why, and returns each pool's tests in running order. All tests share
// one chance of failing; the changed ones share as much again, and so do those that the previous commit failed.
func (r Request) assess(byPool map[string][]PlannedTest) map[string][]candidate {
	failedBefore := setOf(r.FailedBefore)
	stages := make(map[TestID]string, len(r.Tests))
	for _, test := range r.Tests {
		stages[test.TestID] = test.Stage
	}
	all, changed := 0.0, 0.0
	for _, tests := range byPool {
		for _, test := range tests {
			if all++; test.Changed {
				changed++
			}
		}
	}
	assessed := map[string][]candidate{}
	for pool, tests := range byPool {
		usual := redShare / all
		if named, _ := r.Pools.Named(pool); named.Devices == 0 {
			usual *= plainRisk
		}
		candidates := make([]candidate, len(tests))
		for i, test := range tests {
			first, stage := r.Pipeline.First.Match(test.Suite), "2"+stages[test.TestID]
			if first {
				stage = "1"
			}
			failing, flaking := r.History.recentRates(r.Pipeline.Name, test.TestID)
			risk := usual + failing + float64(flaking*flaking) // a flake must strike twice
			switch blocks := test.Quarantine == ""; {
			case test.Changed:
				test.Why, risk = whyChanged, risk+redShare/changed
			case blocks && failedBefore[test.TestID]:
				test.Why, risk = whyFailedBefore, risk+redShare/float64(len(failedBefore))
			case blocks && failing > 0:
				test.Why = whyFailedLately
			case first:
				test.Why = whyFirst
			}
			if test.Quarantine != "" {
				risk = 0
			}
			candidates[i] = candidate{test, risk, stage}
		}
		slices.SortFunc(candidates, compareUrgency)
		assessed[pool] = candidates
	}
	return assessed
}

// recentRates returns the shares of failures and of flakes among a test's latest results in the pipeline.
func (h *History) recentRates(pipeline string, id TestID) (failing, flaking float64) {
	if len(h.record(id).Failures) == 0 {
		return 0, 0
	}
	results := h.Results(pipeline, id)
	results = results[max(0, len(results)-lately):]
	for _, result := range results {
		if result.Status.Failed() {
			failing += 1 / float64(len(results))
		} else if result.Status == StatusFlaky {
			flaking += 1 / float64(len(results))
		}
	}
	return failing, flaking
}
