package shards

import (
	"maps"
	"slices"
	"strings"
)

// PastResult is how a test ended in one run of a history. Fault is set for a failure or a flake.
type PastResult struct {
	Run    PastRun
	Status Status
	Fault
}

func (h *History) record(id TestID) (record Record) {
	if h != nil {
		if at, found := slices.BinarySearchFunc(h.Tests, id, Record.Compare); found {
			record = h.Tests[at]
		}
	}
	return record
}

// Has reports whether that attempt of the run, or a later one, has been folded in.
func (h *History) Has(run int64, attempt int) bool {
	return h != nil && slices.ContainsFunc(h.Runs, func(r PastRun) bool { return r.ID == run && r.Attempt >= attempt })
}

// Results returns a test's results, oldest first. Runs that did not reach it, or only on a sick machine, are left out.
func (h *History) Results(id TestID) []PastResult {
	var results []PastResult
	record := h.record(id)
	for i, mark := range record.Marks {
		if mark != noMark {
			results = append(results, PastResult{h.Runs[i], markedStatuses()[strings.IndexRune(marks, mark)], record.Faults[h.Runs[i].ID]})
		}
	}
	return results
}

// BrokenAs returns the signature of the failure that is the default branch's latest result of the test.
// It is "" if that result is no failure, or if there is none.
func (h *History) BrokenAs(id TestID) string {
	if len(h.record(id).Faults) == 0 {
		return ""
	}
	for _, result := range slices.Backward(h.Results(id)) {
		switch {
		case result.Run.Local:
		case result.Status.Failed():
			return result.Signature
		default:
			return ""
		}
	}
	return ""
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
