package oncall

import (
	"cmp"
	"maps"
	"slices"

	"github.com/shardline/shardline/shards"
)

// Flake is a test that both failed and passed on one commit, through no fault of a machine.
type Flake struct {
	shards.TestID
	// Flakes counts the commits on which it did both, of the Commits on which it did either.
	Flakes  int     `json:"flakes"`
	Commits int     `json:"commits"`
	Rate    float64 `json:"rate"`
	// DeviceMinutes is what its failed tries on those commits took.
	DeviceMinutes float64 `json:"device_minutes"`
	// Reason and URL are the error and the run of the latest flake.
	Reason string `json:"reason"`
	URL    string `json:"url"`
}

// tested is a commit. Two runs of a pull request's head may test different merges, so each of those stands alone.
type tested struct {
	commit string
	run    int64
}

// showing is how one test did on one commit.
type showing struct {
	passed, failed bool
	deviceMinutes  float64
	// These are of the latest failure.
	run         int64
	reason, url string
}

// Flakes returns the flaky tests, the costliest first.
func (s *Snapshot) Flakes() []Flake {
	flakes := []Flake{}
	for id, commits := range s.showings() {
		flake := Flake{TestID: id, Commits: len(commits)}
		for _, shown := range slices.SortedFunc(maps.Values(commits), func(a, b *showing) int { return cmp.Compare(a.run, b.run) }) {
			if shown.passed && shown.failed {
				flake.Flakes++
				flake.DeviceMinutes += shown.deviceMinutes
				flake.Reason, flake.URL = shown.reason, shown.url
			}
		}
		if flake.Flakes > 0 {
			flake.Rate = float64(flake.Flakes) / float64(flake.Commits)
			flakes = append(flakes, flake)
		}
	}
	slices.SortFunc(flakes, func(a, b Flake) int {
		return cmp.Or(cmp.Compare(b.DeviceMinutes, a.DeviceMinutes), cmp.Compare(b.Rate, a.Rate), a.Compare(b.TestID))
	})
	return flakes
}

func (r Run) tested() tested {
	if r.Event == "pull_request" {
		return tested{run: r.ID}
	}
	return tested{commit: r.HeadSHA}
}

// showings covers only the tests that failed somewhere, which are few.
func (s *Snapshot) showings() map[shards.TestID]map[tested]*showing {
	all := map[shards.TestID]map[tested]*showing{}
	of := func(id shards.TestID, run Run) *showing {
		if all[id] == nil {
			all[id] = map[tested]*showing{}
		}
		if all[id][run.tested()] == nil {
			all[id][run.tested()] = &showing{}
		}
		return all[id][run.tested()]
	}
	judged := s.Judged()
	for _, run := range slices.Backward(judged) {
		for _, result := range run.Outcome.Troubled {
			pool, _ := run.Outcome.Pools.Named(result.Pool)
			if result.Status == shards.StatusFlaky {
				of(result.TestID, run).passed = true
			}
			for _, try := range result.Tries {
				if try.Outcome.Failed() && !try.Failure.IsMachine() {
					of(result.TestID, run).add(try, pool.Devices, run)
				}
			}
		}
	}
	for _, run := range judged {
		for _, id := range run.Outcome.Passed {
			if all[id] != nil {
				of(id, run).passed = true
			}
		}
	}
	return all
}

func (s *showing) add(failed shards.Try, devices int, run Run) {
	s.failed, s.run, s.url = true, run.ID, run.URL
	s.deviceMinutes += deviceMinutes(failed.Seconds, devices)
	if failed.Failure != nil {
		s.reason = failed.Failure.Reason
	}
}
