package shards

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// HistoryVersion is the format of the histories that this package writes and reads.
const HistoryVersion = 1

// MaxHistorySize is the largest history that is read, in bytes. The limits below keep one smaller.
const MaxHistorySize = 64 << 20

// What a history keeps. The oldest goes first.
const (
	keptRuns            = 200
	keptRunsPerPipeline = 60
	keptTests           = 40_000
	keptFaults          = 20_000
	keptTimings         = 7   // per test
	keptText            = 200 // characters of a failure's reason or signature
)

// History is what earlier runs have shown: durations, flakes and recent results. It is never changed in place,
// and a nil History is an empty one.
type History struct {
	Version int `json:"version"`
	// Runs are ordered by ID, so that a late rerun of an old commit does not count as the latest.
	Runs []PastRun `json:"runs"`
	// Tests are ordered by [TestID.Compare].
	Tests []Record `json:"tests"`
}

// PastRun is a run whose verdict was folded into a history.
type PastRun struct {
	// ID is larger for a run that was created later.
	ID       int64     `json:"id"`
	Attempt  int       `json:"attempt"`
	Time     time.Time `json:"time"`
	Pipeline string    `json:"pipeline,omitempty"`
	Commit   string    `json:"commit,omitempty"`
	// Local is set for a run of somebody's working tree, which says nothing about the default branch.
	Local bool `json:"local,omitempty"`
}

// Record is the stored past of one test. [History.Results] spells it out.
type Record struct {
	TestID
	// Marks has one letter for each of the history's runs.
	Marks string `json:"marks"`
	// Timings holds the seconds that the latest passes took, by run.
	Timings map[int64]float64 `json:"timings,omitempty"`
	// Faults holds the failures and flakes, by run.
	Faults map[int64]Fault `json:"faults,omitempty"`
}

// Fault is a failure or a flake that was not the machine's.
type Fault struct {
	Signature string `json:"signature,omitempty"`
	Reason    string `json:"reason,omitempty"`
	// Seconds is the time that the failed tries took.
	Seconds float64 `json:"seconds,omitempty"`
}

// The letters of [Record.Marks], each at the index of its status.
const (
	marks  = "-.~sFT"
	noMark = '-'
)

func markedStatuses() []Status {
	return []Status{StatusNotRun, StatusPassed, StatusFlaky, StatusSkipped, StatusFailed, StatusTimeout}
}

// ParseHistory reads a history's JSON.
func ParseHistory(data []byte) (*History, error) {
	var h History
	if err := json.Unmarshal(data, &h); err != nil {
		return nil, fmt.Errorf("not a history: %w", err)
	}
	if h.Version == 0 || h.Runs == nil {
		return nil, errors.New(`not a history: it needs "version" and "runs"`)
	}
	if h.Version != HistoryVersion {
		return nil, fmt.Errorf("the history has format %d, and this shardline reads format %d", h.Version, HistoryVersion)
	}
	for i, record := range h.Tests {
		sound := len(record.Marks) == len(h.Runs) && strings.Trim(record.Marks, marks) == "" &&
			(i == 0 || h.Tests[i-1].Compare(record.TestID) < 0)
		for _, seconds := range record.Timings {
			sound = sound && seconds >= 0 && seconds < math.MaxInt32
		}
		if !sound {
			return nil, fmt.Errorf("the history's record of %q is damaged", record.File)
		}
	}
	return &h, nil
}

// Fold returns the history with a run's verdict in it; the run's pipeline and commit are taken from the verdict.
// Folding a run in again changes nothing, and a later attempt replaces an earlier one.
func (h *History) Fold(run PastRun, verdict *Verdict) *History {
	run.Pipeline, run.Commit, run.Time = verdict.Pipeline, verdict.Commit, run.Time.UTC().Truncate(time.Second)
	single := &History{Runs: []PastRun{run}}
	for _, result := range verdict.Tests {
		single.Tests = append(single.Tests, recordOf(run.ID, result))
	}
	return h.Merge(single)
}

func recordOf(run int64, result Result) Record {
	record, status := Record{TestID: result.TestID}, result.Status
	switch {
	case result.Failure.IsMachine() && status == StatusFlaky:
		status = StatusPassed
	case result.Failure.IsMachine() && status.Failed():
		status = StatusNotRun
	}
	record.Marks = string(marks[max(0, slices.Index(markedStatuses(), status))])
	if status == StatusPassed || status == StatusFlaky {
		record.Timings = map[int64]float64{run: roundSeconds(max(0, result.Seconds))}
	}
	if status == StatusFlaky || status.Failed() {
		var fault Fault
		if result.Failure != nil {
			fault.Signature = fmt.Sprintf("%.*s", keptText, result.Failure.Signature)
			fault.Reason = fmt.Sprintf("%.*s", keptText, result.Failure.Reason)
		}
		for _, try := range result.Tries {
			if codeFailure(try) {
				fault.Seconds = roundSeconds(fault.Seconds + try.Seconds)
			}
		}
		record.Faults = map[int64]Fault{run: fault}
	}
	return record
}

// Merge returns what either history knows, within the limits of size. Two runs that end together each write a
// history that lacks the other; merged, nothing is lost.
func (h *History) Merge(other *History) *History {
	sources := slices.DeleteFunc([]*History{h, other}, func(h *History) bool { return h == nil })
	runs := runsToKeep(sources)
	records := map[TestID]Record{}
	for _, source := range sources {
		places := make([]int, len(source.Runs))
		superseded := map[int64]bool{}
		for i, run := range source.Runs {
			at, kept := slices.BinarySearchFunc(runs, run, compareRuns)
			if superseded[run.ID] = kept && runs[at].Attempt > run.Attempt; !kept || superseded[run.ID] {
				at = -1
			}
			places[i] = at
		}
		for _, from := range source.Tests {
			record, known := records[from.TestID]
			if !known {
				record = Record{from.TestID, strings.Repeat(string(noMark), len(runs)), map[int64]float64{}, map[int64]Fault{}}
			}
			letters := []byte(record.Marks)
			for i, at := range places {
				if at < 0 || from.Marks[i] == noMark {
					continue
				}
				letters[at] = from.Marks[i]
				if fault, found := from.Faults[runs[at].ID]; found {
					record.Faults[runs[at].ID] = fault
				}
			}
			for run, seconds := range from.Timings {
				if !superseded[run] {
					record.Timings[run] = seconds
				}
			}
			record.Marks = string(letters)
			records[from.TestID] = record
		}
	}
	return &History{Version: HistoryVersion, Runs: runs, Tests: recordsToKeep(records)}
}

func compareRuns(a, b PastRun) int {
	return cmp.Compare(a.ID, b.ID)
}

func runsToKeep(sources []*History) []PastRun {
	var all []PastRun
	faults := map[int64]int{}
	for _, source := range sources {
		all = append(all, source.Runs...)
		own := map[int64]int{}
		for _, record := range source.Tests {
			for run := range record.Faults {
				own[run]++
				faults[run] = max(faults[run], own[run])
			}
		}
	}
	slices.SortStableFunc(all, func(a, b PastRun) int { return cmp.Or(compareRuns(b, a), b.Attempt-a.Attempt) })
	kept, perPipeline, room := []PastRun{}, map[string]int{}, keptFaults
	for _, run := range slices.CompactFunc(all, func(a, b PastRun) bool { return a.ID == b.ID }) {
		if perPipeline[run.Pipeline]++; perPipeline[run.Pipeline] <= keptRunsPerPipeline && len(kept) < keptRuns && room > 0 {
			kept, room = append(kept, run), room-faults[run.ID]
		}
	}
	slices.Reverse(kept)
	return kept
}

func recordsToKeep(records map[TestID]Record) []Record {
	kept := []Record{}
	for _, record := range records {
		runs := slices.Sorted(maps.Keys(record.Timings))
		for _, run := range runs[:max(0, len(runs)-keptTimings)] {
			delete(record.Timings, run)
		}
		if len(runs) > 0 || record.lastResult() >= 0 {
			kept = append(kept, record)
		}
	}
	if len(kept) > keptTests {
		slices.SortFunc(kept, func(a, b Record) int { return cmp.Or(b.lastResult()-a.lastResult(), a.Compare(b.TestID)) })
		kept = kept[:keptTests]
	}
	slices.SortFunc(kept, func(a, b Record) int { return a.Compare(b.TestID) })
	return kept
}

// lastResult returns the index of the latest run that gave the test a result, or -1.
func (r Record) lastResult() int {
	return len(strings.TrimRight(r.Marks, string(noMark))) - 1
}

// roundSeconds rounds to hundredths, so that what is stored is short and the same on every processor.
func roundSeconds(seconds float64) float64 {
	return math.Round(seconds*100) / 100
}
