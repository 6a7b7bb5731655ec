package shards

import (
	"cmp"
	"slices"
)

// leastCost stands in for smaller estimates, so that files declared to take no time are spread too.
const leastCost = 0.001

// Pack deals tests into n bins, longest first, each into the bin that is lightest so far.
// Bins stay empty only when there are fewer tests than bins.
func Pack(tests []PlannedTest, n int) [][]PlannedTest {
	tests = slices.Clone(tests)
	slices.SortFunc(tests, func(a, b PlannedTest) int {
		return cmp.Or(cmp.Compare(b.Estimate, a.Estimate), a.Compare(b.TestID))
	})
	bins, loads := make([][]PlannedTest, n), make([]float64, n)
	for _, test := range tests {
		lightest := slices.Index(loads, slices.Min(loads))
		bins[lightest] = append(bins[lightest], test)
		loads[lightest] += max(test.Estimate, leastCost)
	}
	return bins
}

// packFor packs tests for as many of the pool's runners as pay for their set-up: a further runner is taken
// only if it ends the wave sooner, and each runner has on average as much to test as to set up.
func packFor(pool Pool, tests []PlannedTest) [][]PlannedTest {
	if len(tests) == 0 {
		return nil
	}
	most := max(1, min(pool.MaxRunners, len(tests)))
	total := totalEstimate(tests)
	if total < float64(most)*pool.Setup {
		most = max(1, int(total/pool.Setup))
	}
	best := Pack(tests, most)
	soonest := longest(best)
	if soonest == 0 {
		return best
	}
	for n := int(total / soonest); n < most; n++ { // fewer bins than this cannot end as soon
		if bins := Pack(tests, max(n, 1)); longest(bins) <= soonest {
			return bins
		}
	}
	return best
}

func longest(bins [][]PlannedTest) (seconds float64) {
	for _, bin := range bins {
		seconds = max(seconds, totalEstimate(bin))
	}
	return seconds
}

func totalEstimate(tests []PlannedTest) (seconds float64) {
	for _, test := range tests {
		seconds += test.Estimate
	}
	return seconds
}
