package shards

import (
	"maps"
	"math"
	"slices"
)

// leastPeers is how many measured tests it takes to tell anything about another.
const leastPeers = 3

// Estimates returns the durations that the history has learned of the tests. One that has never passed takes
// after the measured tests of its suite that declare the same time, which is then likely a placeholder; if it
// declares no time, after the whole suite.
func (h *History) Estimates(tests []Test) map[TestID]float64 {
	if h == nil {
		return nil
	}
	type group struct {
		backend, suite string
		declared       float64
	}
	learned, peers := map[TestID]float64{}, map[group][]float64{}
	for _, test := range tests {
		if seconds, passes := h.Duration(test.TestID); passes > 0 {
			learned[test.TestID] = seconds
			for g := range setOf([]group{{test.Backend, test.Suite, test.EstTime}, {test.Backend, test.Suite, 0}}) {
				peers[g] = append(peers[g], seconds)
			}
		}
	}
	usual := map[group]float64{}
	for g, durations := range peers {
		if len(durations) >= leastPeers {
			usual[g] = typical(durations)
		}
	}
	for _, test := range tests {
		_, measured := learned[test.TestID]
		if seconds, known := usual[group{test.Backend, test.Suite, test.EstTime}]; known && !measured {
			learned[test.TestID] = seconds
		}
	}
	return learned
}

// Duration returns how long a pass of the test takes, and how many passes that rests on: none, if it is unknown.
func (h *History) Duration(id TestID) (seconds float64, passes int) {
	timings := h.record(id).Timings
	return typical(slices.Collect(maps.Values(timings))), len(timings)
}

// typical returns the mean of the middle half of the values, which one stalled download does not move. It sorts them.
func typical(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	cut, sum := (len(values)+1)/4, 0.0
	for _, value := range values[cut : len(values)-cut] {
		sum += value
	}
	return roundSeconds(sum / float64(len(values)-2*cut))
}

// roundSeconds rounds to hundredths, so that what is stored is short and the same on every processor.
func roundSeconds(seconds float64) float64 {
	return math.Round(seconds*100) / 100
}
