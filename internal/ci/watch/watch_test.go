package watch_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/ci/watch"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

const (
	configuration = `
tests: {include: "test/*.py"}
pools:
  npu: {backend: npu, suites: "*", runs-on: npu, max-runners: 2}
  gpu: {backend: cuda, suites: "*", runs-on: gpu, max-runners: 2}
pipelines:
  pr: {suites: "*", first: "a", label: run-ci}
  extra: {suites: "x", events: pull_request, label: [run-ci, extra], optional: true}
`
	prFile, verdictJob = "shardline-pr.yml", "pr verdict"
	shardJob, sibling  = "wave 1: npu-1", "wave 1: npu-2"
	reruns             = "POST /rerun"
)

var schedule = github.Event{Name: "schedule"}

type repository struct {
	*githubtest.Server
	t     testing.TB
	root  string
	cfg   *config.Config
	token string
}

func newRepository(t testing.TB) *repository {
	cfg, err := config.Parse("shardline.yml", []byte(configuration))
	if err != nil {
		t.Fatal(err)
	}
	r := &repository{Server: githubtest.New(t), t: t, root: "testdata/none", cfg: cfg, token: githubtest.Token}
	r.SetAccess("maintainer", "write")
	return r
}

func (r *repository) repo() commands.Repo {
	return commands.Repo{Client: r.ClientWith(r.token), Root: r.root, Config: r.cfg, Logf: func(string, ...any) {}, Sleep: r.Advance}
}

func (r *repository) watcher() watch.Watcher { return watch.New(r.repo()) }

// sweep leaves only its own requests in the log.
func (r *repository) sweep(event github.Event) {
	r.t.Helper()
	r.Advance(time.Minute)
	r.ForgetRequests()
	if err := r.watcher().Sweep(r.t.Context(), event); err != nil {
		r.t.Fatal(err)
	}
}

func (r *repository) command(number int, body string) {
	r.t.Helper()
	if err := r.repo().Handle(r.t.Context(), r.CommentEvent(r.AddComment(number, "maintainer", body).ID)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *repository) pull(labels ...string) int {
	return r.AddPull(github.PullRequest{Fork: true, Labels: labels}, nil).Number
}

func (r *repository) start(number int) int64 {
	r.Advance(time.Second)
	return r.AddPullRun(number, prFile, githubtest.Job(shardJob, ""), githubtest.Job(sibling, ""), githubtest.Job(verdictJob, "")).ID
}

// end fails the run's first shard with the annotation, or with none passes the run.
func (r *repository) end(run int64, annotation string) int64 {
	conclusions, annotations := []string{github.Failure, github.Cancelled, github.Failure}, []string{annotation, "", githubtest.ExitCode1}
	for i, name := range []string{shardJob, sibling, verdictJob} {
		if annotation == "" {
			r.FinishJob(run, name, github.Success)
		} else {
			r.FinishJob(run, name, conclusions[i], annotations[i])
		}
	}
	r.FinishRun(run, "")
	return run
}

func (r *repository) closeGate(run int64, conclusion string) {
	r.FinishJob(run, workflows.PlanJob, conclusion)
	r.UpdateJob(run, workflows.PlanJob, func(job *github.Job) {
		job.Steps = []github.Step{{Number: 1, Name: workflows.GateClosedStep, Status: github.Completed, Conclusion: conclusion}}
	})
}

func (r *repository) uploadVerdict(run int64, verdict *shards.Verdict) {
	verdict.Version = shards.VerdictVersion
	text, _ := json.Marshal(verdict)
	r.Upload(run, workflows.VerdictArtifact(r.Run(run).Attempt), githubtest.Files{workflows.VerdictFile: string(text)})
}

func (r *repository) label(number int, labels ...string) {
	r.UpdatePull(number, func(pull *github.PullRequest) { pull.Labels = labels })
}

func (r *repository) close(number int) {
	r.UpdatePull(number, func(pull *github.PullRequest) { pull.Open = false })
}

// bury adds newer runs, so that the older ones are on no first page.
func (r *repository) bury(runs int, conclusion string) {
	for range runs {
		r.Advance(time.Second)
		r.AddRun(github.Run{Path: "other.yml", Conclusion: conclusion})
	}
}

func (r *repository) statesComments(number int) (bodies []string) {
	for _, comment := range r.Comments(number) {
		if comment.Author.Login == github.ActionsBot && strings.Contains(comment.Body, "CI States") {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

func (r *repository) says(number int, parts ...string) {
	r.t.Helper()
	bodies := r.statesComments(number)
	for _, part := range parts {
		if len(bodies) != 1 || !strings.Contains(bodies[0], part) {
			r.t.Fatalf("want one comment with %q, got %q", part, bodies)
		}
	}
}

func (r *repository) wantRequests(pattern string, want int) {
	r.t.Helper()
	if got := r.Requests(pattern); len(got) != want {
		r.t.Fatalf("want %d of %q, got %v", want, pattern, got)
	}
}

func (r *repository) wantIdle(event github.Event) {
	r.t.Helper()
	if r.sweep(event); len(r.Writes()) > 0 {
		r.t.Fatalf("a sweep with nothing to do wrote %v", r.Writes())
	}
}

func TestALostRunnerIsRedispatchedUpToTheCap(t *testing.T) {
	r := newRepository(t)
	pull := r.pull("run-ci")
	run := r.end(r.start(pull), githubtest.RunnerLost)
	event := r.RunEvent(run)
	r.sweep(event)
	r.wantRequests("POST /rerun-failed-jobs", 1)
	r.wantRequests("PATCH", 0)
	r.says(pull, "running", "Re-dispatched after", "attempt 1, wave 1: npu-1 on runner-1: the runner was lost")
	r.wantIdle(event)

	r.end(run, githubtest.RunnerLost)
	r.sweep(schedule)
	r.wantRequests(reruns, 0)
	r.says(pull, "the cap of 2 attempts is reached", "<code>runner-1</code>. Cause: the machine or network")
	r.wantIdle(schedule)
}

func TestWhatIsNeverRedispatched(t *testing.T) {
	for name, arrange := range map[string]func(r *repository, pull int){
		"a failure of the code": func(r *repository, pull int) { r.end(r.start(pull), githubtest.ExitCode1) },
		"a person's cancel":     func(r *repository, pull int) { r.Cancel(r.start(pull), "ann") },
		"a superseded commit":   func(r *repository, pull int) { r.end(r.start(pull), githubtest.RunnerLost); r.Push(pull, nil) },
		"a superseded run":      func(r *repository, pull int) { r.end(r.start(pull), githubtest.RunnerLost); r.start(pull) },
		"a closed pull request": func(r *repository, pull int) { r.end(r.start(pull), githubtest.RunnerLost); r.close(pull) },
		"a push during the sweep": func(r *repository, pull int) {
			r.end(r.start(pull), githubtest.RunnerLost)
			r.Before("/annotations", func(githubtest.Request) { r.Push(pull, nil) })
		},
		"a run that awaits approval": func(r *repository, pull int) {
			run := githubtest.PullRun(r.Pull(pull))
			run.Path, run.Conclusion = prFile, github.ActionRequired
			r.AddRun(run)
		},
		"an ignored workflow": func(r *repository, pull int) {
			r.cfg.Watch.Ignore = config.Globs{"shardline-p*"}
			r.end(r.start(pull), githubtest.RunnerLost)
		},
		"the wake workflow": func(r *repository, pull int) {
			r.end(r.AddPullRun(pull, workflows.File(workflows.Wake), githubtest.Job(shardJob, ""), githubtest.Job(sibling, ""), githubtest.Job(verdictJob, "")).ID, githubtest.RunnerLost)
			r.command(pull, "/rerun-failed-ci")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepository(t)
			arrange(r, r.pull("run-ci"))
			first := r.Runs()[0].ID
			r.sweep(r.RunEvent(first))
			if r.wantRequests("POST /actions", 0); r.Run(first).Attempt != 1 {
				t.Error("it has a second attempt")
			}
		})
	}
}

func TestAnOpenedGateStartsTheTestsAndCostsNoAttempt(t *testing.T) {
	r := newRepository(t)
	pull := r.pull()
	run := r.AddPullRun(pull, prFile, githubtest.Job(workflows.PlanJob, "")).ID
	optional := r.AddPullRun(pull, workflows.File("extra"), githubtest.Job(workflows.PlanJob, "")).ID
	for id, conclusion := range map[int64]string{run: github.Failure, optional: github.Success} {
		r.closeGate(id, conclusion)
		r.FinishRun(id, "")
	}
	r.sweep(schedule)
	r.says(pull, "the gate is closed", "lacks the label run-ci", "not asked for")

	r.label(pull, "run-ci", "extra") // and the wake event is lost
	r.sweep(schedule)
	r.wantRequests(fmt.Sprintf("POST /%d/rerun-failed-jobs", run), 1)
	r.wantRequests(fmt.Sprintf("POST /%d/rerun$", optional), 1)

	r.FinishJob(run, workflows.PlanJob, github.Failure, githubtest.RunnerLost)
	r.FinishRun(run, "")
	r.sweep(schedule)
	r.wantRequests(reruns, 1)
}

func TestAGateThatStaysClosedIsNoLoop(t *testing.T) {
	r := newRepository(t)
	pull := r.pull("run-ci")
	run := r.AddPullRun(pull, prFile, githubtest.Job(workflows.PlanJob, "")).ID
	spin := func() {
		for range 6 {
			if r.Run(run).Status != github.Completed {
				r.closeGate(run, github.Failure)
				r.FinishRun(run, "")
			}
			r.sweep(r.RunEvent(run))
		}
	}
	spin()
	r.says(pull, "attempt 3", "has stayed closed")
	r.sweep(r.RunEvent(r.AddPullRun(pull, workflows.File(workflows.Wake), githubtest.Job("wake", github.Success)).ID))
	spin()
	r.says(pull, "attempt 4", "has stayed closed")
}

func TestNoGateLooksOpenForWantOfItsRules(t *testing.T) {
	r := newRepository(t)
	run := r.AddPullRun(r.pull(), prFile, githubtest.Job(workflows.PlanJob, "")).ID
	r.closeGate(run, github.Failure)
	r.FinishRun(run, "")
	repo := r.repo()
	repo.Config, repo.ConfigErr = &config.Config{}, errors.New("not YAML")
	if err := watch.New(repo).Sweep(t.Context(), schedule); err != nil {
		t.Fatal(err)
	}
	r.wantRequests(reruns, 0)
	r.label(1, "run-ci")
	r.sweep(schedule)
	r.wantRequests(reruns, 1)
}

func TestACoolDownEndsWithoutAnEvent(t *testing.T) {
	r := newRepository(t)
	r.cfg.Gate.CoolDown = &config.Duration{Duration: time.Hour}
	pull := r.pull("run-ci")
	r.end(r.start(pull), "")
	r.Push(pull, nil)
	run := r.AddPullRun(pull, prFile, githubtest.Job(workflows.PlanJob, "")).ID
	r.closeGate(run, github.Failure)
	r.FinishRun(run, "")
	r.sweep(schedule)
	r.says(pull, "cool-down")
	r.wantIdle(schedule)
	r.Advance(time.Hour)
	r.sweep(schedule)
	r.wantRequests(reruns, 1)
}

func TestARememberedCommandNeedsNoConfiguration(t *testing.T) {
	r := newRepository(t)
	r.cfg = &config.Config{}
	pull := r.pull()
	run := r.AddPullRun(pull, "tests.yml", githubtest.Job(shardJob, ""), githubtest.Job(sibling, ""), githubtest.Job(verdictJob, "")).ID
	r.command(pull, "/rerun-failed-ci")
	r.sweep(schedule)
	r.says(pull, "run again once the run ends")
	r.bury(150, github.Failure)
	for range 150 {
		r.AddComment(pull, "ann", "Any news?")
	}
	r.end(run, githubtest.ExitCode1)
	r.sweep(schedule)
	r.wantRequests(reruns, 1)
	r.end(run, githubtest.ExitCode1)
	r.sweep(schedule)
	r.wantRequests(reruns, 0)
}

func TestTheRunsOfAClosedPullRequestAreCancelled(t *testing.T) {
	r := newRepository(t)
	closed, open := r.pull("run-ci"), r.pull("run-ci")
	doomed, spared := r.start(closed), r.start(open)
	r.sweep(schedule)
	r.close(closed)
	r.Advance(time.Second)
	cleanUp := r.AddPullRun(closed, "clean-up.yml", githubtest.Job("clean", "")).ID
	r.bury(150, github.Success)
	r.sweep(schedule)
	if r.Run(doomed).Conclusion != github.Cancelled || r.Run(spared).Conclusion != "" || r.Run(cleanUp).Conclusion != "" {
		t.Errorf("writes: %v", r.Writes())
	}
	r.says(closed, "cancelled", "is closed")
	r.wantIdle(schedule)
}

func TestACancelThatGitHubRefusesIsTriedAgain(t *testing.T) {
	r := newRepository(t)
	pull := r.pull("run-ci")
	run := r.start(pull)
	r.DelayQueueing(run, 2*time.Minute)
	r.close(pull)
	for _, want := range []string{"", github.Cancelled} {
		r.sweep(schedule)
		if got := r.Run(run).Conclusion; got != want {
			t.Fatalf("the conclusion is %q, want %q", got, want)
		}
		r.Advance(time.Minute)
	}
}

// loseNamedTests adds a run of /rerun-test that the fleet has lost, and the reply that waits for it.
func (r *repository) loseNamedTests(pull int) int64 {
	request := workflows.TestsRequest{PullRequest: pull, Commit: r.Pull(pull).HeadSHA, Pipeline: "pr", ID: "1"}
	run := r.AddRun(github.Run{Path: workflows.File(workflows.Tests), Event: "workflow_dispatch", Title: request.Title()},
		githubtest.Job(shardJob, ""), githubtest.Job(sibling, ""), githubtest.Job(verdictJob, "")).ID
	r.AddComment(pull, github.ActionsBot, fmt.Sprintf("<!-- shardline:reply:1 {\"results\":[{\"run\":%d,\"title\":%q}]} -->\nStarted.", run, request.Title()))
	return r.end(run, githubtest.RunnerLost)
}

func TestTheResultOfNamedTestsIsPostedAfterALostAttempt(t *testing.T) {
	r := newRepository(t)
	pull := r.pull("run-ci")
	run := r.loseNamedTests(pull)
	r.sweep(schedule)
	r.wantRequests(reruns, 1)
	r.wantRequests("PATCH", 0)
	r.uploadVerdict(run, &shards.Verdict{Commit: r.Pull(pull).HeadSHA, Tests: []shards.Result{{TestID: shards.TestID{File: "test/a.py"}, Status: shards.StatusFailed}}})
	r.end(run, githubtest.ExitCode1)
	r.sweep(schedule)
	if reply := r.Comments(pull)[0].Body; !strings.Contains(reply, "failed: 1 failed") || !strings.Contains(reply, "test/a.py") {
		t.Errorf("the reply: %s", reply)
	}
	r.wantIdle(schedule)
}

func TestOnlyABranchsNewestCommitIsRedispatched(t *testing.T) {
	r := newRepository(t)
	lose := func(file, event string) int64 {
		r.Advance(time.Second)
		r.Commit(githubtest.DefaultBranch, "change", nil)
		return r.end(r.AddRun(github.Run{Path: file, Event: event}, githubtest.Job(shardJob, ""), githubtest.Job(sibling, ""), githubtest.Job(verdictJob, "")).ID, githubtest.RunnerLost)
	}
	old, newest := lose(prFile, "push"), lose(prFile, "push")
	lose("deploy.yml", "push")
	lose(prFile, "merge_group")
	r.sweep(r.RunEvent(old))
	if r.wantRequests(reruns, 1); r.Run(newest).Attempt != 2 {
		t.Errorf("writes: %v", r.Writes())
	}
}

func TestAProjectsOwnWorkflowIsRedispatchedOnABranchIfItIsWatched(t *testing.T) {
	r := newRepository(t)
	r.cfg.Watch.After = []string{"Nightly"}
	lose := func(file, name string) int64 {
		return r.end(r.AddRun(github.Run{Path: file, Name: name}, githubtest.Job(shardJob, ""), githubtest.Job(sibling, ""), githubtest.Job(verdictJob, "")).ID, githubtest.RunnerLost)
	}
	named, announced, deploy := lose("nightly.yml", "Nightly"), lose("tests.yml", "Tests"), lose("deploy.yml", "Deploy")
	r.sweep(r.RunEvent(announced))
	if r.Run(named).Attempt != 2 || r.Run(announced).Attempt != 2 || r.Run(deploy).Attempt != 1 {
		t.Errorf("writes: %v", r.Writes())
	}
}

func TestASweepDoesWithoutTheRepositorysComments(t *testing.T) {
	r := newRepository(t)
	r.end(r.start(r.pull("run-ci")), githubtest.RunnerLost)
	r.Fail(githubtest.Fault{Match: "GET /issues/comments", Times: -1, Status: http.StatusNotFound})
	r.sweep(schedule)
	r.wantRequests(reruns, 1)
}

func TestAnOutageIsNoStormAndWorkResumes(t *testing.T) {
	r := newRepository(t)
	for range 35 {
		r.end(r.start(r.pull("run-ci")), githubtest.NotAcquired)
	}
	endAll := func(annotation string) {
		for _, run := range r.Runs() {
			if run.Status != github.Completed {
				r.end(run.ID, annotation)
			}
		}
	}
	r.sweep(schedule)
	r.wantRequests(reruns, 10)
	r.says(35, "waits for its turn")
	r.wantIdle(schedule)
	r.wantRequests("", 3)
	endAll(githubtest.RunnerLost)
	r.sweep(schedule)
	r.wantRequests(reruns, 0)
	r.Advance(time.Hour)
	for _, want := range []int{10, 10, 5, 0} {
		r.sweep(schedule)
		r.wantRequests(reruns, want)
		endAll("")
	}
}

func TestAnIdleSweepOver200PullRequestsCostsUnder10Requests(t *testing.T) {
	r := newRepository(t)
	r.bury(1200, github.Failure)
	for i := range 200 {
		pull := r.pull("run-ci")
		r.AddComment(pull, "ann", "Looks good.")
		if run := r.start(pull); i%4 > 0 {
			r.end(run, []string{"", githubtest.ExitCode1}[i%2])
		}
	}
	r.sweep(schedule)
	for range 3 {
		r.Advance(time.Hour)
		r.wantIdle(schedule)
		r.wantRequests("", 7)
	}
}

func TestInstallingWatchDoesNotCommentOnEveryGreenPullRequest(t *testing.T) {
	r := newRepository(t)
	for range 200 {
		r.end(r.start(r.pull("run-ci")), "")
	}
	r.wantIdle(schedule)
	r.wantRequests("", 8)
}

func TestTheFirstSweepFindsAnOldGreenRunOfOneOfFewPullRequests(t *testing.T) {
	r := newRepository(t)
	old, recent := r.pull("run-ci"), r.pull("run-ci")
	r.end(r.start(old), "")
	r.bury(100, github.Failure)
	r.end(r.start(recent), "")
	r.sweep(schedule)
	for _, number := range []int{old, recent} {
		if comments := r.statesComments(number); len(comments) != 1 {
			t.Errorf("#%d has the comments %q, want one", number, comments)
		}
	}
	r.wantIdle(schedule)
}

func TestAnOldRunsNewAttemptIsFoundWithoutAnEvent(t *testing.T) {
	for name, c := range map[string]struct {
		newer   string
		between bool // a sweep sees the attempt under way
		wait    time.Duration
		quirks  githubtest.Quirks
	}{
		"among the latest failures": {newer: github.Success},
		"while it runs":             {newer: github.Failure, between: true},
		"by the daily search":       {newer: github.Failure, wait: 24 * time.Hour},
		"oldest first":              {newer: github.Failure, quirks: githubtest.Quirks{OldestFirst: true}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepository(t)
			r.SetQuirks(c.quirks)
			run := r.end(r.start(r.pull("run-ci")), githubtest.ExitCode1)
			r.Advance(20 * 24 * time.Hour)
			r.bury(350, c.newer)
			r.sweep(schedule)
			if err := r.RerunFailedJobs(run, "ann"); err != nil {
				t.Fatal(err)
			}
			if c.between {
				r.sweep(schedule)
			}
			r.end(run, githubtest.RunnerLost)
			r.Advance(c.wait)
			r.sweep(schedule)
			r.wantRequests(reruns, 1)
		})
	}
}

func TestTroubleLosesNothingAndStopsNobodyElse(t *testing.T) {
	fail := func(match string, status int) func(*repository) {
		return func(r *repository) { r.Fail(githubtest.Fault{Match: match, Times: -1, Status: status}) }
	}
	for name, c := range map[string]struct {
		trouble func(*repository)
		served  int
	}{
		"one pull request's comments": {fail("GET /issues/1/comments", 0), 2},
		"a refused comment":           {fail("POST /issues/3/comments", http.StatusUnprocessableEntity), 3},
		"the list of comments":        {fail("GET /issues/comments", 0), 1},
		"the list of pull requests":   {func(r *repository) { r.Fail(githubtest.Fault{Match: "/pulls state=open", Times: -1}) }, 1},
		"a rerun's lost answer":       {func(r *repository) { r.Fail(githubtest.Fault{Match: reruns, AfterEffect: true}) }, 3},
		"the rate limit":              {func(r *repository) { r.SetRateLimit(12, time.Hour) }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepository(t)
			var last int64
			for range 3 {
				last = r.end(r.start(r.pull("run-ci")), githubtest.RunnerLost)
			}
			c.trouble(r)
			if err := r.watcher().Sweep(t.Context(), r.RunEvent(last)); err == nil {
				t.Error("the trouble was not reported")
			}
			r.wantRequests(reruns, c.served)
			r.Heal()
			r.Advance(time.Hour)
			r.sweep(schedule)
			r.wantRequests(reruns, 3-c.served)
			for pull := 1; pull <= 3; pull++ {
				r.says(pull, "attempt 2")
			}
		})
	}
}

func TestASweepLeavesSomeOfTheRateLimit(t *testing.T) {
	r := newRepository(t)
	for range 30 {
		r.end(r.start(r.pull("run-ci")), githubtest.ExitCode1)
	}
	r.SetRateLimit(1260, time.Hour)
	r.sweep(schedule)
	r.wantRequests("POST /comments", 2)
	r.sweep(schedule) // one pull request is served all the same
	r.wantRequests("POST /comments", 1)
	r.Advance(time.Hour)
	r.sweep(schedule)
	r.wantRequests("POST /comments", 27)
}

func TestAForgedCommentCountsForNothing(t *testing.T) {
	r := newRepository(t)
	pull := r.pull("run-ci")
	r.end(r.start(pull), githubtest.ExitCode1)
	r.sweep(schedule)
	genuine := r.Comments(pull)[0]
	r.DeleteComment(genuine.ID)
	r.AddComment(pull, "contributor", genuine.Body)
	r.sweep(schedule)
	r.wantRequests("PATCH", 0)
	r.says(pull, "failed")
}

func TestALockedConversationFailsNoSweep(t *testing.T) {
	r := newRepository(t)
	r.end(r.start(r.pull("run-ci")), githubtest.ExitCode1)
	locked := r.pull("run-ci")
	r.Fail(githubtest.Fault{Match: "POST /issues/2/comments", Times: -1, Status: http.StatusForbidden, Message: "Unable to create comment because issue is locked."})
	r.end(r.start(locked), githubtest.RunnerLost)
	r.command(locked, "/ci-help")
	r.sweep(schedule)
	r.wantRequests(reruns, 1)
	r.wantIdle(schedule)
	r.wantRequests("/issues/2/", 0)
}

func TestARunThatEndsDuringASweepStillGetsItsQueuedRerun(t *testing.T) {
	r := newRepository(t)
	pull := r.pull("run-ci")
	run := r.start(pull)
	r.command(pull, "/rerun-failed-ci")
	r.Before("/actions/runs head_sha", func(githubtest.Request) {
		if now := r.Run(run); now.Attempt == 1 && now.Status != github.Completed {
			r.end(run, githubtest.ExitCode1)
		}
	})
	r.sweep(schedule)
	r.wantRequests("/pulls/1", 0)
	r.sweep(schedule)
	r.wantRequests(reruns, 1)
}

func TestASweepAfterARunListsOnlyThePullRequestsThatChanged(t *testing.T) {
	r := newRepository(t)
	busy := r.start(r.pull("run-ci"))
	for range 450 {
		r.Advance(time.Second)
		r.pull("run-ci")
	}
	r.sweep(schedule)
	r.Advance(2 * time.Hour)
	r.sweep(r.RunEvent(r.end(busy, githubtest.ExitCode1)))
	r.says(1, "failed")
	r.sweep(r.RunEvent(r.end(r.start(r.pull("run-ci")), githubtest.ExitCode1)))
	r.wantRequests("GET /pulls$", 1)
	r.says(452, "failed")
	r.wantIdle(schedule)
	r.wantRequests("GET /issues/ /comments$", 1) // the repository's, and no visit
}
