package oncall

import (
	"cmp"
	"slices"

	"github.com/shardline/shardline/shards"
)

// FleetError is an error that looks like a machine's, but that several machines and several commits have met.
type FleetError struct {
	// Cause is the network or the fleet.
	Cause  shards.Cause
	Reason string
	Runs   int
	// URL is that of the latest run.
	URL string
}

// FleetErrors returns the errors that are neither one runner's nor one change's, the most frequent first.
func (s *Snapshot) FleetErrors() (all []FleetError) {
	runs := slices.DeleteFunc(s.Judged(), func(run Run) bool { return len(run.Outcome.Repeated) == 0 })
	places := map[string]int{}
	for _, run := range runs {
		elsewhere := errorsOfOtherChanges(runs, run)
		counted := map[string]bool{}
		for _, try := range shards.Blame(run.Outcome.Repeated, elsewhere) {
			failure := try.Failure
			shared := failure.Cause == shards.CauseFleet || slices.Contains(elsewhere, failure.Signature)
			if !shared || counted[failure.Signature] {
				continue
			}
			counted[failure.Signature] = true
			if _, known := places[failure.Signature]; !known {
				places[failure.Signature] = len(all)
				all = append(all, FleetError{Cause: failure.Cause, Reason: failure.Reason, URL: run.URL})
			}
			all[places[failure.Signature]].Runs++
		}
	}
	slices.SortStableFunc(all, func(a, b FleetError) int { return cmp.Compare(b.Runs, a.Runs) })
	return all
}

// errorsOfOtherChanges leaves out the other commits of a run's own pull request, which have the same bugs.
func errorsOfOtherChanges(runs []Run, own Run) (signatures []string) {
	for _, other := range runs {
		samePull := own.Event == "pull_request" && other.Event == own.Event && other.HeadBranch == own.HeadBranch
		if other.HeadSHA == own.HeadSHA || samePull {
			continue
		}
		for _, try := range other.Outcome.Repeated {
			signatures = append(signatures, try.Failure.Signature)
		}
	}
	return signatures
}
