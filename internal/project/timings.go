package project

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/shardline/shardline/internal/project/registry"
	"github.com/shardline/shardline/shards"
)

// tolerance is the factor by which an est_time may be off. Below it, correcting would only churn the source.
const tolerance = 1.2

// Timing compares a test's declared time with its measured one.
type Timing struct {
	shards.TestID
	Declared float64 `json:"declared"`
	Measured float64 `json:"measured"`
	// Passes is how many the measured time rests on.
	Passes int `json:"passes"`
	// Corrected is the est_time to write, if the declared one is off.
	Corrected float64 `json:"corrected,omitempty"`
}

// Timings returns the tests that the history has measured, the furthest off first.
func (p *Project) Timings(history *shards.History) []Timing {
	timings := []Timing{}
	for _, test := range p.Tests {
		measured, passes := history.Duration(test.TestID)
		if passes == 0 {
			continue
		}
		timing := Timing{TestID: test.TestID, Declared: test.EstTime, Measured: measured, Passes: passes}
		if whole := max(1, math.Round(measured)); max(whole, test.EstTime) > tolerance*min(whole, test.EstTime) {
			timing.Corrected = whole
		}
		timings = append(timings, timing)
	}
	slices.SortStableFunc(timings, func(a, b Timing) int {
		return cmp.Compare(math.Abs(b.Measured-b.Declared), math.Abs(a.Measured-a.Declared))
	})
	return timings
}

// CorrectEstimates writes the corrected times into the test files under root, and returns how many files it changed.
// A file that cannot be edited stops no other.
func (p *Project) CorrectEstimates(root string, timings []Timing) (int, error) {
	if p.manifest != nil {
		return 0, fmt.Errorf("only registrations can be corrected; edit the times in %s by hand", p.Config.Tests.Manifest)
	}
	byFile := map[string]map[shards.TestID]float64{}
	for _, timing := range timings {
		if timing.Corrected == 0 {
			continue
		}
		if byFile[timing.File] == nil {
			byFile[timing.File] = map[shards.TestID]float64{}
		}
		byFile[timing.File][timing.TestID] = timing.Corrected
	}
	var problems []error
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		if err := p.setEstimates(filepath.Join(root, file), byFile[file]); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", file, err))
		}
	}
	return len(byFile) - len(problems), errors.Join(problems...)
}

func (p *Project) setEstimates(file string, seconds map[shards.TestID]float64) error {
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return err
	}
	source, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if source, err = registry.SetEstimates(source, p.Config.Tests.ExtraKeywords, seconds); err != nil {
		return err
	}
	return renameio.WriteFile(file, source, 0o644, renameio.WithTempDir(filepath.Dir(file))) // keeps the file's mode
}
