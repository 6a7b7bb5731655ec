package runstate

import (
	"slices"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/shards"
)

const (
	// MaxRedispatches holds for every run, since a fork can forge the passes that exempt an attempt from the other cap.
	MaxRedispatches = 10
	// maxClosedGates ends the restarts of a run whose gate stays closed although it looks open from here, as when the
	// pull request changes the gate's rules.
	maxClosedGates = 3
)

// countsAsLost includes an attempt of which nothing is known, so that the cap holds.
func (a Attempt) countsAsLost() bool { return len(a.Jobs) == 0 || !a.passed() && a.IsInfraFailure() }

// passed reports whether the attempt was green, which it can be although jobs of shards have failed.
func (a Attempt) passed() bool {
	failsRun := func(job github.Job) bool { return job.Unsuccessful() && !isShard(job) }
	return a.Verdict != nil && a.Verdict.Green() && !slices.ContainsFunc(a.Jobs, failsRun)
}

// inARow counts the latest attempt and those just before it that ended alike.
func (f Facts) inARow(alike func(Attempt) bool) int {
	count := 1
	for count <= len(f.Earlier) && alike(f.Earlier[count-1]) {
		count++
	}
	return count
}

func (f Facts) atClosedGatesCap() bool {
	return !f.LabelsOrDraftChanged && f.inARow(Attempt.atGate) >= maxClosedGates
}

// attempts returns the latest attempt and the earlier ones, latest first.
func (f Facts) attempts() []Attempt {
	return slices.Concat([]Attempt{f.Latest}, f.Earlier)
}

// atAttemptsCap reports whether the attempts that were lost in a row, and added no pass, have reached watch.attempts.
func (f Facts) atAttemptsCap() bool {
	counted := 0
	for back := range f.inARow(Attempt.countsAsLost) {
		if !f.addedPass(back) {
			counted++
		}
	}
	return counted >= f.Limits.MaxAttempts() || f.Limits.MaxAttempts() == 1 // 1 turns re-dispatches off
}

// atRedispatchCap counts every rerun but the start after a closed gate, whoever asked for it. It cannot go by why the
// earlier attempts failed: a fork can upload new verdicts for them.
func (f Facts) atRedispatchCap() bool {
	reruns := f.Run.Attempt - 1
	for _, earlier := range f.Earlier {
		if earlier.atGate() {
			reruns--
		}
	}
	return reruns >= MaxRedispatches
}

// AddedPass reports whether a test passed in the latest attempt.
func (f Facts) AddedPass() bool { return f.addedPass(0) }

// addedPass is about the attempt back places before the latest. It asks that attempt's verdict or any later one, and
// the shards' jobs if all those verdicts were lost.
func (f Facts) addedPass(back int) bool {
	attempts := f.attempts()
	for _, attempt := range slices.Backward(attempts[:back+1]) {
		if attempt.Verdict != nil {
			return hasPassOf(attempt.Verdict, max(f.Run.Attempt, 1)-back)
		}
	}
	return slices.ContainsFunc(attempts[back].Jobs, finishedItsShard)
}

func hasPassOf(verdict *shards.Verdict, attempt int) bool {
	for _, result := range verdict.Tests {
		for _, try := range result.Tries {
			if try.Attempt == attempt && try.Outcome == shards.OutcomePassed {
				return true
			}
		}
	}
	return false
}

func finishedItsShard(job github.Job) bool {
	return isShard(job) && job.Conclusion == github.Success && !job.CarriedOver() && !HandedBack(job)
}
