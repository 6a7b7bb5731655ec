package shards

import (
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
