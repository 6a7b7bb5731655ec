package shards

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
