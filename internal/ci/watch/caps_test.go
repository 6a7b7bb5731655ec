package watch_test

import (
	"fmt"
	"testing"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/shards"
)

// passesIn returns a verdict with a pass from each of the attempts.
func passesIn(attempts ...int) *shards.Verdict {
	verdict := &shards.Verdict{}
	for _, attempt := range attempts {
		verdict.Tests = append(verdict.Tests, shards.Result{
			TestID: shards.TestID{File: fmt.Sprintf("test/%d.py", attempt)}, Status: shards.StatusPassed,
			Tries: []shards.Try{{Outcome: shards.OutcomePassed, Attempt: attempt}},
		})
	}
	return verdict
}

func TestAnAttemptThatAddedAPassDoesNotCount(t *testing.T) {
	const attemptsCap, redispatchCap = "the cap of 2 attempts", "the cap of 10 re-dispatches"
	for name, c := range map[string]struct {
		verdictOf func(attempt int) *shards.Verdict // nil if its job was lost
		attempts  int
		says      string
	}{
		"no pass":              {func(int) *shards.Verdict { return passesIn() }, 2, attemptsCap},
		"a pass in the first":  {func(int) *shards.Verdict { return passesIn(1) }, 3, attemptsCap},
		"a pass in the second": {func(n int) *shards.Verdict { return passesIn([]int{2}[:min(n-1, 1)]...) }, 3, attemptsCap},
		"a pass in each":       {func(n int) *shards.Verdict { return passesIn(n) }, 11, redispatchCap},
		"a pass that only a later verdict shows": {func(n int) *shards.Verdict {
			if n == 1 {
				return nil
			}
			return passesIn(1)
		}, 3, attemptsCap},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepository(t)
			pull := r.pull("run-ci")
			run := r.start(pull)
			for r.Run(run).Status != github.Completed {
				if verdict := c.verdictOf(r.Run(run).Attempt); verdict != nil {
					r.uploadVerdict(run, verdict)
				}
				r.end(run, githubtest.RunnerLost)
				r.sweep(schedule)
			}
			if got := r.Run(run).Attempt; got != c.attempts {
				t.Errorf("the run got %d attempts, want %d", got, c.attempts)
			}
			r.says(pull, c.says)
		})
	}
}

func TestWithoutAVerdictAFinishedShardIsAPass(t *testing.T) {
	r := newRepository(t)
	run := r.start(r.pull("run-ci"))
	r.FinishJob(run, sibling, github.Success)
	for r.Run(run).Status != github.Completed {
		r.FinishJob(run, shardJob, github.Failure, githubtest.RunnerLost)
		r.FinishJob(run, verdictJob, github.Failure, githubtest.RunnerLost)
		r.FinishRun(run, "")
		r.sweep(schedule)
	}
	if got := r.Run(run).Attempt; got != 3 { // the job that was carried over counts only once
		t.Errorf("the run got %d attempts", got)
	}
}

func TestAPassNeitherHoldsAPlaceNorTurnsRedispatchOn(t *testing.T) {
	for attempts, want := range map[int]int{1: 1, 2: 4} {
		r := newRepository(t)
		r.cfg.Watch.Attempts, r.cfg.Watch.AtOnce = &attempts, new(1)
		run := r.start(r.pull("run-ci"))
		for n := 1; n <= 3 && r.Run(run).Status != github.Completed; n++ {
			r.uploadVerdict(run, passesIn(n))
			r.end(run, githubtest.RunnerLost)
			r.sweep(schedule)
		}
		if got := r.Run(run).Attempt; got != want {
			t.Errorf("with watch.attempts %d the run got %d attempts, want %d", attempts, got, want)
		}
	}
}
