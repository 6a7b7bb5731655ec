package watch_test

import (
	"fmt"
	"math"
	"regexp"
	"testing"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

// throttle fills the only place for a re-dispatch, and returns a lost run of the pull request that has to wait.
func (r *repository) throttle(pull int) int64 {
	r.cfg.Watch.AtOnce = new(1)
	r.end(r.start(r.pull("run-ci")), githubtest.RunnerLost)
	r.sweep(schedule)
	return r.end(r.start(pull), githubtest.RunnerLost)
}

func TestAThrottledRunDoesNotDelayAQueuedRerun(t *testing.T) {
	r := newRepository(t)
	pull := r.pull("run-ci")
	queued := r.AddPullRun(pull, "lint.yml", githubtest.Job("lint", "")).ID
	r.command(pull, "/rerun-failed-ci")
	throttled := r.throttle(pull)
	r.Before("/actions/runs head_sha", func(githubtest.Request) {
		if now := r.Run(queued); now.Attempt == 1 && now.Status != github.Completed { // it ends during the sweep
			r.FinishJob(queued, "lint", github.Failure, githubtest.ExitCode1)
			r.FinishRun(queued, "")
		}
	})
	r.sweep(schedule)
	r.says(pull, "waits for its turn")
	r.sweep(schedule)
	if a, b := r.Run(queued).Attempt, r.Run(throttled).Attempt; a != 2 || b != 1 {
		t.Errorf("the queued run has %d attempts and the throttled one %d, want 2 and 1", a, b)
	}
}

func TestAThrottledRunWaitsForAPauseToo(t *testing.T) {
	r := newRepository(t)
	r.cfg.Gate.PauseIssue = r.AddIssue(github.Issue{}).Number
	pull := r.pull("run-ci")
	throttled := r.throttle(pull)
	r.sweep(schedule)
	setPause := func(on bool) {
		if err := r.Client().EditIssue(t.Context(), r.cfg.Gate.PauseIssue, github.IssueEdit{Open: &on}); err != nil {
			t.Fatal(err)
		}
	}
	setPause(true)
	r.cfg.Watch.AtOnce = new(2)
	r.sweep(schedule)
	r.says(pull, "CI is paused")
	setPause(false)
	r.sweep(schedule)
	if got := r.Run(throttled).Attempt; got != 2 {
		t.Errorf("the run has %d attempts", got)
	}
}

// The first release kept one number for each pull request: a time, or 0, -1 or the largest uint32 for a reason.
func TestNoPullRequestIsForgottenInACheckpointOfTheFirstRelease(t *testing.T) {
	for _, due := range []int64{0, -1, math.MaxUint32, 4_000_000_000} {
		r := newRepository(t)
		pull := r.pull("run-ci")
		throttled := r.throttle(pull)
		r.sweep(schedule)
		comment := r.Comments(pull)[0]
		old := regexp.MustCompile(`"revisit":\{.*?\}`).ReplaceAllString(comment.Body, fmt.Sprintf(`"due":{"%d":%d}`, pull, due))
		if err := r.Client().EditComment(t.Context(), comment.ID, old); err != nil || old == comment.Body {
			t.Fatalf("%v, in %s", err, old)
		}
		r.sweep(schedule)
		r.wantRequests(reruns, 0) // the re-dispatch under way still counts
		r.cfg.Watch.AtOnce = new(2)
		r.sweep(schedule)
		if got := r.Run(throttled).Attempt; got != 2 {
			t.Errorf("after %d the run has %d attempts", due, got)
		}
	}
}
