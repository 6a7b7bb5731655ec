package shards

import "slices"

// Breakage is an unbroken series of failures of one test on the default branch.
type Breakage struct {
	// Failures are ordered oldest first. There is at least one.
	Failures []PastResult
	// LastGood is the run before them, and Mended the run after. Each is nil if the history has none.
	LastGood, Mended *PastRun
}

// Breakages returns the test's breakages, oldest first. Only the last can be unmended.
func (h *History) Breakages(id TestID) []Breakage {
	if len(h.record(id).Faults) == 0 {
		return nil
	}
	var all []Breakage
	var current Breakage
	for _, result := range h.Results(id) {
		switch {
		case result.Run.Local:
		case result.Status.Failed():
			current.Failures = append(current.Failures, result)
		default:
			if current.Mended = &result.Run; len(current.Failures) > 0 {
				all = append(all, current)
			}
			current = Breakage{LastGood: &result.Run}
		}
	}
	if len(current.Failures) > 0 {
		all = append(all, current)
	}
	return all
}

// BrokenAs returns the signature of the failure that is the default branch's latest result of the test.
// It is "" if that result is no failure, or if there is none.
func (h *History) BrokenAs(id TestID) string {
	all := h.Breakages(id)
	if len(all) == 0 || all[len(all)-1].Mended != nil {
		return ""
	}
	return all[len(all)-1].Latest().Signature
}

// Latest returns the last of the failures.
func (b Breakage) Latest() PastResult { return b.Failures[len(b.Failures)-1] }

// Explains reports whether a result of the run with that ID is this breakage's doing: it has the same error, and the
// run was created while the default branch was broken. A pass on the very commit that failed shows a flake instead.
func (b Breakage) Explains(result Result, run int64) bool {
	if !result.CodeFailed() || result.Failure == nil || result.Failure.Signature == "" {
		return false
	}
	return b.spans(run) && slices.ContainsFunc(b.Failures, func(f PastResult) bool { return f.Signature == result.Failure.Signature })
}

func (b Breakage) spans(run int64) bool {
	begun := b.LastGood == nil || b.LastGood.ID < run
	if b.Mended == nil {
		return begun
	}
	return begun && run < b.Mended.ID && b.Mended.Commit != b.Latest().Run.Commit
}

// BreakagesAt returns the breakages, of all tests, that were under way when the run with that ID was created.
func (h *History) BreakagesAt(run int64) (all []Breakage) {
	if h == nil {
		return nil
	}
	for _, record := range h.Tests {
		all = append(all, slices.DeleteFunc(h.Breakages(record.TestID), func(b Breakage) bool { return !b.spans(run) })...)
	}
	return all
}

// Mended returns the run of the default branch that mended the breakage behind a result of the run with that ID.
// A rerun of that run tests the old merge commit, and is certain to fail again.
func (h *History) Mended(result Result, run int64) (PastRun, bool) {
	for _, breakage := range h.Breakages(result.TestID) {
		if breakage.Mended != nil && breakage.Explains(result, run) {
			return *breakage.Mended, true
		}
	}
	return PastRun{}, false
}
