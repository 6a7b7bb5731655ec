package watch_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/workflows"
)

// at adds something that happens in that minute.
func (w *watchWorkflow) at(minute int, do func()) {
	others := w.eachMinute
	w.eachMinute = func() {
		if others(); w.minute == minute {
			do()
		}
	}
}

func (w *watchWorkflow) wantAttemptAt(minute int, run int64, attempt int) {
	w.at(minute, func() {
		if got := w.Run(run).Attempt; got != attempt {
			w.t.Errorf("in minute %d run %d has attempt %d, want %d", minute, run, got, attempt)
		}
	})
}

func (w *watchWorkflow) wantWaited(least, most int) {
	w.t.Helper()
	if w.waited < least || w.waited > most {
		w.t.Errorf("jobs waited for %d minutes, want %d to %d", w.waited, least, most)
	}
}

// redispatched returns a repository whose one run is about to be re-dispatched.
func redispatched(t *testing.T) (w *watchWorkflow, pull int, run int64) {
	w = newWatchWorkflow(newRepository(t))
	pull = w.pull("run-ci")
	return w, pull, w.end(w.start(pull), githubtest.RunnerLost)
}

func TestAnAttemptOfTheTokenIsSeenToEnd(t *testing.T) {
	for _, end := range []int{1, 7, 45, 46, 200} { // also round the hand-over
		w, pull, run := redispatched(t)
		w.at(end, func() { w.end(run, "") })
		w.at(end+2, func() { w.says(pull, "passed") })
		w.playFor(end + 30)
		w.wantWaited(end, end+1)
	}
}

func TestQuietWaitingIsAlmostFree(t *testing.T) {
	w, _, _ := redispatched(t)
	w.bury(150, github.Success)
	w.at(11, w.ForgetRequests)
	w.playFor(44)
	if w.Cost("") > 0 || w.Count("") > 10*33 {
		t.Errorf("33 minutes took %d requests, of which %d count: %v", w.Count(""), w.Cost(""), w.Requests(""))
	}
}

func TestAHandOverMakesNoSearch(t *testing.T) {
	w, _, _ := redispatched(t)
	w.bury(150, github.Success)
	w.at(1, w.ForgetRequests)
	w.at(100, func() {
		w.wantRequests("status=cancelled", 0)
		w.fire(github.Event{Name: "workflow_dispatch", Sender: githubtest.User("maintainer")})
		w.endCommentRun(github.Success) // which replaces that run
	})
	w.playFor(102)
	if w.wantRequests("status=cancelled", 1); w.jobs != 3 {
		t.Errorf("%d jobs in 102 minutes", w.jobs)
	}
}

func TestNoJobWaitsWhereEventsWillCome(t *testing.T) {
	for name, arrange := range map[string]func(*watchWorkflow, int){
		"a first attempt":     func(w *watchWorkflow, pull int) { w.start(pull) },
		"a queued command":    func(w *watchWorkflow, pull int) { w.start(pull); w.command(pull, "/rerun-failed-ci") },
		"an answered command": func(w *watchWorkflow, pull int) { w.command(pull, "/ci-help") },
		"a workflow in watch.after": func(w *watchWorkflow, pull int) {
			w.cfg.Watch.After = []string{"lint"}
			w.AddPullRun(pull, "lint.yml", githubtest.Job("lint", ""))
		},
		"an ignored workflow": func(w *watchWorkflow, pull int) {
			w.cfg.Watch.Ignore = config.Globs{"lint.yml"}
			w.AddPullRun(pull, "lint.yml", githubtest.Job("lint", ""))
		},
		"a branch's deployment": func(w *watchWorkflow, _ int) { w.AddRun(github.Run{Path: "deploy.yml"}, githubtest.Job("deploy", "")) },
		"watch.wait is 0": func(w *watchWorkflow, pull int) {
			w.cfg.Watch.Wait = &config.Duration{}
			w.end(w.start(pull), githubtest.RunnerLost)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatchWorkflow(newRepository(t))
			arrange(w, w.pull("run-ci"))
			w.endCommentRun(github.Success)
			w.playFor(5)
			if w.wantWaited(0, 0); w.jobs != 1 {
				t.Errorf("%d jobs", w.jobs)
			}
		})
	}
}

func TestAnAttemptThatNeverEndsIsGivenUp(t *testing.T) {
	w, _, _ := redispatched(t)
	w.cfg.Watch.Wait = &config.Duration{Duration: 3 * time.Hour}
	w.playFor(6 * 60)
	w.wantWaited(180, 191)
}

func TestADeletedRunIsNotAwaited(t *testing.T) {
	w, _, run := redispatched(t)
	w.at(3, func() {
		w.end(run, "")
		w.bury(100, github.Success)
		w.Fail(githubtest.Fault{Match: fmt.Sprintf("/runs/%d$", run), Times: -1, Status: http.StatusNotFound})
	})
	w.playFor(30)
	w.wantWaited(3, 4)
}

func TestWhatACommandStartsIsAwaited(t *testing.T) {
	w := newWatchWorkflow(newRepository(t))
	pull := w.pull("run-ci")
	run := w.end(w.start(pull), githubtest.ExitCode1)
	w.at(5, func() {
		w.bury(150, github.Failure)
		w.command(pull, "/rerun-failed-ci")
		w.endCommentRun(github.Success)
	})
	w.at(20, func() { w.end(run, githubtest.RunnerLost) })
	w.wantAttemptAt(22, run, 3)
	w.at(30, func() { w.end(run, "") })
	w.playFor(60)
	w.says(pull, "passed")
	w.wantWaited(25, 26)
}

func TestTheResultOfNamedTestsIsAwaited(t *testing.T) {
	w := newWatchWorkflow(newRepository(t))
	pull := w.pull("run-ci")
	run := w.loseNamedTests(pull)
	w.at(13, func() { w.end(run, "") })
	w.playFor(15)
	if reply := w.Comments(pull)[0].Body; !strings.Contains(reply, "passed") {
		t.Errorf("the reply: %s", reply)
	}
}

func TestAQueuedCommandIsServedAfterAProjectsOwnWorkflow(t *testing.T) {
	for _, ignored := range []config.Globs{nil, {"tests.yml"}} {
		w := newWatchWorkflow(newRepository(t))
		w.cfg = &config.Config{Watch: config.Watch{Ignore: ignored}}
		pull := w.pull()
		run := w.AddPullRun(pull, "tests.yml", githubtest.Job(shardJob, ""), githubtest.Job(sibling, ""), githubtest.Job(verdictJob, "")).ID
		w.command(pull, "/rerun-failed-ci")
		w.endCommentRun(github.Success)
		w.at(63, func() { w.end(run, githubtest.ExitCode1) })
		w.wantAttemptAt(65, run, 2)
		w.playFor(65)
	}
}

func TestACommandWhoseHandlerDiedIsTakenOver(t *testing.T) {
	w := newWatchWorkflow(newRepository(t))
	pull := w.pull("run-ci")
	run := w.end(w.start(pull), githubtest.ExitCode1)
	w.AddComment(pull, "maintainer", "/rerun-failed-ci")
	w.endCommentRun(github.Failure)
	w.wantAttemptAt(4, run, 1)
	w.wantAttemptAt(7, run, 2)
	w.at(13, func() { w.end(run, "") })
	w.playFor(30)
	w.says(pull, "passed")
	w.wantWaited(13, 14)
}

func TestAWaitingJobServesOtherEvents(t *testing.T) {
	w, _, _ := redispatched(t)
	lost, labelled, closed := w.start(w.pull("run-ci")), w.pull(), w.pull("run-ci")
	gated, doomed := w.AddPullRun(labelled, prFile, githubtest.Job(workflows.PlanJob, "")).ID, w.start(closed)
	w.closeGate(gated, github.Failure)
	w.FinishRun(gated, "")
	wake := func(pull int) {
		w.FinishRun(w.AddPullRun(pull, workflows.File(workflows.Wake), githubtest.Job("wake", "")).ID, github.Success)
	}
	w.at(2, func() { w.end(lost, githubtest.RunnerLost) })
	w.wantAttemptAt(4, lost, 2)
	w.at(4, func() { w.label(labelled, "run-ci"); wake(labelled) })
	w.wantAttemptAt(6, gated, 2)
	w.at(6, func() { w.close(closed); wake(closed) })
	w.playFor(8)
	if w.jobs != 1 || w.Run(doomed).Conclusion != github.Cancelled {
		t.Errorf("%d jobs wrote %v", w.jobs, w.Writes())
	}
}

func TestARunOfAQuietPullRequestNeedsNoEventOfItsOwn(t *testing.T) {
	r := newRepository(t)
	quiet := r.pull("run-ci")
	for range 250 {
		r.Advance(time.Second)
		r.pull("run-ci")
	}
	r.end(r.start(251), githubtest.ExitCode1)
	r.sweep(schedule)
	r.Advance(2 * time.Hour)
	run := r.end(r.start(quiet), githubtest.RunnerLost)
	r.sweep(r.RunEvent(r.end(r.start(251), "")))
	if r.wantRequests("/pulls state=open", 1); r.Run(run).Attempt != 2 {
		t.Errorf("writes: %v", r.Writes())
	}
}

func TestAThrottledRunGetsItsTurn(t *testing.T) {
	for _, onBranch := range []bool{false, true} {
		w, _, first := redispatched(t)
		w.cfg.Watch.AtOnce = new(1)
		held := w.start(w.pull("run-ci"))
		if onBranch {
			held = w.AddRun(github.Run{Path: prFile}, githubtest.Job(shardJob, ""), githubtest.Job(sibling, ""), githubtest.Job(verdictJob, "")).ID
		}
		w.at(2, func() { w.end(held, githubtest.RunnerLost) })
		w.at(3, func() { w.end(first, githubtest.RunnerLost) })
		w.wantAttemptAt(59, held, 1)
		w.wantAttemptAt(62, held, 2)
		w.playFor(63)
	}
}

func TestACoolDownIsAwaitedToItsEnd(t *testing.T) {
	w := newWatchWorkflow(newRepository(t))
	w.cfg.Gate.CoolDown = &config.Duration{Duration: 52 * time.Minute}
	pull := w.pull("run-ci")
	w.end(w.start(pull), "")
	w.Push(pull, nil)
	run := w.AddPullRun(pull, prFile, githubtest.Job(workflows.PlanJob, "")).ID
	w.closeGate(run, github.Failure)
	w.FinishRun(run, "")
	w.wantAttemptAt(52, run, 1)
	w.wantAttemptAt(54, run, 2)
	w.playFor(55)
}

func TestTheEndOfAPauseIsAnEventAndNotAwaited(t *testing.T) {
	w, _, run := redispatched(t)
	pause := w.AddIssue(github.Issue{Open: true}).Number
	w.cfg.Gate.PauseIssue = pause
	w.wantAttemptAt(29, run, 1)
	w.at(30, func() {
		w.wantWaited(0, 0)
		if err := w.Client().EditIssue(t.Context(), pause, github.IssueEdit{Open: new(false)}); err != nil {
			t.Fatal(err)
		}
		w.fire(github.Event{Name: "issues", Action: "closed"})
	})
	w.wantAttemptAt(31, run, 2)
	w.playFor(32)
}

func TestWorkGoesOnAfterTroubleWithGitHub(t *testing.T) {
	for name, c := range map[string]struct {
		trouble func(*watchWorkflow)
		served  int // the minute
	}{
		"an outage":      {func(w *watchWorkflow) { w.Fail(githubtest.Fault{Times: -1}); w.at(10, w.Heal) }, 20},
		"a failed rerun": {func(w *watchWorkflow) { w.Fail(githubtest.Fault{Match: reruns}) }, 3},
		"the rate limit": {func(w *watchWorkflow) { w.SetRateLimit(0, 58*time.Minute) }, 59},
	} {
		t.Run(name, func(t *testing.T) {
			w, pull, run := redispatched(t)
			c.trouble(w)
			w.wantAttemptAt(c.served, run, 2)
			w.at(70, func() { w.end(run, "") })
			w.playFor(72)
			w.says(pull, "passed")
			if limited := slices.DeleteFunc(w.Requests(""), func(r githubtest.Request) bool { return r.Status != http.StatusForbidden }); len(limited) > 2 {
				t.Errorf("it went on asking: %v", limited)
			}
		})
	}
}

func TestASweepThatStopsEarlyIsResumed(t *testing.T) {
	w := newWatchWorkflow(newRepository(t))
	for range 30 {
		w.end(w.start(w.pull("run-ci")), githubtest.ExitCode1)
	}
	w.SetRateLimit(1260, 20*time.Minute)
	w.playFor(30)
	w.wantRequests("POST /comments", 30)
	w.wantWaited(20, 25)
}

func TestALastingErrorEndsTheJob(t *testing.T) {
	for status, minutes := range map[int]int{http.StatusBadGateway: 31, http.StatusUnprocessableEntity: 0} {
		w, _, _ := redispatched(t)
		w.Fail(githubtest.Fault{Match: "GET /issues/1/comments", Times: -1, Status: status})
		var failures []error
		w.afterJob = func(err error) { failures = append(failures, err) }
		w.playFor(200)
		if w.wantWaited(minutes, minutes*4/3); len(failures) != 1 || failures[0] == nil {
			t.Errorf("after %d the jobs ended with %v", status, failures)
		}
	}
}

func TestARunStandsByForAJobWhoseRunnerIsLost(t *testing.T) {
	w, pull, run := redispatched(t)
	w.at(5, func() { w.loseRunner() })
	w.at(13, func() { w.end(run, "") })
	w.playFor(15)
	w.says(pull, "passed")
}

func TestANewCommitIsHandedToANewCheckout(t *testing.T) {
	w, _, _ := redispatched(t)
	var tip string
	w.at(5, func() { tip = w.Commit(githubtest.DefaultBranch, "Change the configuration", nil) })
	w.playFor(20)
	last := slices.IndexFunc(w.Runs(), func(run github.Run) bool { return run.HeadSHA == tip })
	if w.jobs != 2 || last < 0 || w.Runs()[last].Conclusion != github.Success {
		t.Errorf("%d jobs, and the runs %v", w.jobs, w.Runs())
	}
}

func TestAJobThatCannotHandOverSaysSo(t *testing.T) {
	w, _, _ := redispatched(t)
	w.AddWorkflow(githubtest.Workflow{File: workflows.File(workflows.Watch), Disabled: true})
	var failure error
	w.afterJob = func(err error) { failure = err }
	w.playFor(100)
	if w.wantWaited(45, 46); !errors.Is(failure, github.ErrRefused) || w.Count("/dispatches") != 2 {
		t.Errorf("it ended with %v, after %v", failure, w.Writes())
	}
}
