package states

import (
	"fmt"
	"slices"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// maxRedispatches holds for every run, since a fork can forge the passes that exempt an attempt from watch.attempts.
const maxRedispatches = 10

// attempts returns the latest attempt and the earlier ones, latest first.
func (f Facts) attempts() []runstate.Attempt {
	return slices.Concat([]runstate.Attempt{f.Latest}, f.Earlier)
}

// atAttemptsCap reports whether the attempts that were lost in a row, and added no pass, have reached watch.attempts.
func (f Facts) atAttemptsCap(limits config.Watch) bool {
	counted := 0
	for back := range f.inARow(lost) {
		if !f.addedPass(back) {
			counted++
		}
	}
	return counted >= limits.MaxAttempts() || limits.MaxAttempts() == 1 // 1 turns re-dispatches off
}

// atRedispatchCap counts every rerun but the start after a closed gate, whoever asked for it. It cannot go by why the
// earlier attempts failed: a fork can upload new verdicts for them.
func (f Facts) atRedispatchCap() bool {
	reruns := f.Run.Attempt - 1
	for _, earlier := range f.Earlier {
		if gated(earlier) {
			reruns--
		}
	}
	return reruns >= maxRedispatches
}

// AddedPass reports whether a test passed in the latest attempt.
func (f Facts) AddedPass() bool { return f.addedPass(0) }

// addedPass is about the attempt that lies so far back from the latest. Its own verdict or any later one tells.
// Where the verdict's job was lost in all of those, the shards' jobs do.
func (f Facts) addedPass(back int) bool {
	attempts, number := f.attempts(), max(f.Run.Attempt, 1)-back
	for _, attempt := range slices.Backward(attempts[:back+1]) {
		if attempt.Verdict != nil {
			return hasPassOf(attempt.Verdict, number)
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
	_, _, isShard := workflows.ShardOf(job.Name)
	return isShard && job.Conclusion == github.Success && !job.CarriedOver() && !runstate.HandedBack(job)
}

// capReached says which cap keeps a lost run from being re-dispatched.
func (f Facts) capReached(limits config.Watch) string {
	if f.atRedispatchCap() {
		return fmt.Sprintf("the cap of %d re-dispatches for one run is reached", maxRedispatches)
	}
	return fmt.Sprintf("the cap of %s is reached (watch.attempts)", format.Count(limits.MaxAttempts(), "attempt"))
}
