package oncall

import (
	"cmp"
	"slices"

	"github.com/shardline/shardline/shards"
)

// Grid is the default branch's results, as tests by commits.
type Grid struct {
	// Commits holds the first run of each commit, oldest first.
	Commits []shards.PastRun
	// Rows are the tests that failed or flaked on one of them, the latest trouble first.
	Rows []GridRow
	// Calm counts the other tests that ran.
	Calm int
}

// GridRow has a test's latest result on each commit. Where it has none, the status is "".
type GridRow struct {
	shards.TestID
	Results []shards.PastResult
	// latest is the column of its latest failure or flake, from 1.
	latest int
}

// Grid returns the results of the latest commits, at most so many.
func (s *Snapshot) Grid(commits int) (grid Grid) {
	if s.History == nil {
		return grid
	}
	column := func(commit string) int {
		return slices.IndexFunc(grid.Commits, func(run shards.PastRun) bool { return run.Commit == commit })
	}
	for _, run := range s.History.Runs {
		if !run.Local && column(run.Commit) < 0 {
			grid.Commits = append(grid.Commits, run)
		}
	}
	grid.Commits = grid.Commits[max(0, len(grid.Commits)-commits):]
	for _, record := range s.History.Tests {
		row, ran := GridRow{TestID: record.TestID, Results: make([]shards.PastResult, len(grid.Commits))}, false
		for _, result := range s.History.Results(record.TestID) {
			if at := column(result.Run.Commit); at >= 0 && !result.Run.Local {
				if row.Results[at], ran = result, true; result.Status.Failed() || result.Status == shards.StatusFlaky {
					row.latest = max(row.latest, at+1)
				}
			}
		}
		if row.latest > 0 {
			grid.Rows = append(grid.Rows, row)
		} else if ran {
			grid.Calm++
		}
	}
	slices.SortStableFunc(grid.Rows, func(a, b GridRow) int {
		return cmp.Or(trueFirst(s.History.BrokenAs(a.TestID) != "", s.History.BrokenAs(b.TestID) != ""), b.latest-a.latest)
	})
	return grid
}
