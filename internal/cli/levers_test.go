package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// on returns the checkout as a job on that event sees it.
func (c *checkout) on(hub *githubtest.Server, event github.Event, env ...string) *checkout {
	job := *c
	job.inActions(hub, event)
	job.env = append(job.env, env...)
	return &job
}

// comment has the pull request's author give a command, and returns the thread's last comment.
func (c *checkout) comment(hub *githubtest.Server, number int, command string) output {
	c.t.Helper()
	handler := *c
	handler.env = hub.EventEnv(hub.CommentEvent(hub.AddComment(number, "contributor", command).ID))
	handler.shardline(0, "comment")
	comments := hub.Comments(number)
	return output{c.t, comments[len(comments)-1].Body, ""}
}

func TestPauseAndLeastBase(t *testing.T) {
	t.Parallel()
	hub, c := githubtest.New(t), newCheckout(t, onePool, map[string]string{"t/a.py": cpuScript(1, "print()")})
	c.env = append(c.env, hub.Env()...)
	c.shardline(2, "pause").says("has no gate.pause-issue")
	issue := hub.AddIssue(github.Issue{Body: "Read this first.\r\n"}).Number
	c.write(map[string]string{config.DefaultPath: onePool + fmt.Sprintf("gate: {pause-issue: %d}", issue)})
	old, fix := hub.AddPull(github.PullRequest{}, nil).Number, hub.AddPull(github.PullRequest{Labels: []string{gate.BypassLabel}}, nil).Number
	hub.AddPullRun(old, workflows.File("pr"), githubtest.Job("test", github.Failure))
	hub.Commit("main", "Upgrade", githubtest.Files{"x": "1"})
	recent := hub.AddPull(github.PullRequest{}, nil).Number
	wantGates := func(want string) {
		t.Helper()
		var got []string
		for _, number := range []int{old, fix, recent} {
			_, outputs := c.on(hub, hub.PullEvent(number, "opened")).step(0, "gate")
			got = append(got, outputs["gate"])
		}
		if strings.Join(got, " ") != want {
			t.Fatalf("the gates are %v, want %s", got, want)
		}
	}
	wantGates("open open open")
	c.shardline(0, "pause").says("CI is paused")
	wantGates("closed open closed")
	c.shardline(1, "rerun", strconv.Itoa(old)).says("paused", gate.BypassLabel)
	c.comment(hub, old, "/rerun-test a.py").says("No test was started", "paused")

	c.shardline(2, "resume", "--min-base", "no-such-branch")
	c.shardline(0, "resume", "--min-base", "main").says("not paused", hub.Tip("main")[:12])
	wantGates("closed open open")
	c.comment(hub, old, "/rerun-failed-ci").says("was not re-run", "lacks the commit")
	if hub.Count("POST /actions") > 0 {
		t.Errorf("wrote %v", hub.Writes())
	}
	c.shardline(0, "resume", "--min-base", "none")
	wantGates("open open open")
	if body := hub.Issue(issue).Body; body != "Read this first.\r\n" {
		t.Errorf("the issue says %q", body)
	}
	hub.ForgetRequests()
	if c.comment(hub, old, "/rerun-failed-ci"); hub.Count("POST /rerun") != 1 {
		t.Errorf("wrote %v", hub.Writes())
	}
}

func TestARerunKeepsItsBudgetWithAHistoryAndALeastBase(t *testing.T) {
	t.Parallel()
	hub := githubtest.New(t)
	issue := hub.AddIssue(github.Issue{Body: "MIN_BASE_SHA: " + hub.Tip("main")}).Number
	c := newCheckout(t, onePool+fmt.Sprintf("gate: {pause-issue: %d}", issue), nil)
	push := hub.AddRun(github.Run{Path: workflows.File("pr"), Conclusion: github.Success})
	hub.Upload(push.ID, workflows.HistoryArtifact, githubtest.Files{workflows.HistoryFile: `{"version": 1}`})
	pull := hub.AddPull(github.PullRequest{}, nil).Number
	hub.AddPullRun(pull, workflows.File("pr"), githubtest.Job("test", github.Failure))
	hub.SetAccess("maintainer", "write")
	c.env = hub.EventEnv(hub.CommentEvent(hub.AddComment(pull, "maintainer", "/rerun-failed-ci").ID))
	c.shardline(0, "comment")
	if hub.Count("POST /rerun") != 1 || hub.Count("/compare/") != 1 || hub.Count("/zip") != 1 || hub.Count("/repos/") > 8+2 {
		t.Errorf("a rerun took %v", hub.Requests(""))
	}
}

// merge checks out the merge of head into base, as GitHub makes it for a pull request.
func (c *checkout) merge(base, head string) string {
	testenv.Git(c.t, c.root, "checkout", "-q", "--detach", base)
	testenv.Git(c.t, c.root, "merge", "-q", "--no-ff", "-m", "Merge", head)
	return testenv.Git(c.t, c.root, "rev-parse", "HEAD")
}

// change commits files on top of a commit.
func (c *checkout) change(parent string, files map[string]string) string {
	testenv.Git(c.t, c.root, "checkout", "-q", "--detach", parent)
	c.write(files)
	return testenv.Commit(c.t, c.root, "Change")
}

const scratchFiles = "plan.json\nresults\noutput\nsummary\nran\n"

func TestQuarantineCountsOnlyAsTheBaseHasIt(t *testing.T) {
	t.Parallel()
	const entry = "quarantine:\n  ./t/a.py: {reason: hangs on the new driver, until: %s}\n"
	settings := onePool + "retries: 0\n"
	hub := githubtest.New(t)
	c := newCheckout(t, settings, map[string]string{"t/a.py": cpuScript(1, "raise KeyError(1)"), ".gitignore": scratchFiles})
	base := testenv.Commit(t, c.root, "Start")
	excused := c.change(base, map[string]string{config.DefaultPath: "\ufeff" + strings.ReplaceAll(settings+fmt.Sprintf(entry, "2999-01-01"), "\n", "\r\n")})
	other := c.change(base, map[string]string{"src.py": ""})
	pullOf := func(head string) github.Event {
		return github.Event{Name: "pull_request", PullRequest: &github.PullRequest{Number: 1, HeadSHA: head}}
	}
	dispatch := github.Event{Name: "workflow_dispatch", Inputs: map[string]string{workflows.InputPullRequest: "1"}}
	for name, try := range map[string]struct {
		base, head string
		event      github.Event
		excused    bool
	}{
		"the base has it":           {excused, other, pullOf(other), true},
		"the pull request adds it":  {other, excused, pullOf(excused), false},
		"the base cannot be told":   {excused, other, pullOf(base), false},
		"a merge group adds it":     {other, excused, github.Event{Name: "merge_group", BaseSHA: other}, false},
		"a merge group's base":      {excused, other, github.Event{Name: "merge_group", BaseSHA: excused}, true},
		"a dispatched head adds it": {other, excused, dispatch, false},
		"a push":                    {other, excused, github.Event{Name: "push"}, true},
	} {
		c.merge(try.base, try.head)
		if got := c.on(hub, try.event, "GITHUB_SHA="+try.base).plan().Shards[0].Tests[0].Quarantine; (got != "") != try.excused {
			t.Errorf("%s: the quarantine is %q", name, got)
		}
	}
	c.plan()
	c.run(0, "cpu-1")
	c.wantVerdict(0, statuses{"a": shards.StatusFailed})
	c.shardline(0, c.onPlan("verdict")...).says("QUARANTINED t/a.py", "hangs on the new driver (until 2999-01-01)")
	c.shardline(0, "run", "--hw", "cpu", "--suite", "s").says("QUARANTINED")
	c.shardline(0, "check").says("0 warnings")

	c.write(map[string]string{config.DefaultPath: settings + fmt.Sprintf(entry, "2020-01-01") + "  t/aa.py: {reason: x, until: 2999-01-01}"})
	c.shardline(1, "local")
	c.shardline(0, "check").says("ended on 2020-01-01").omits("error:")
	c.shardline(0, "check").says(`"t/aa.py"`, `did you mean "t/a.py"`)
	c.write(map[string]string{config.DefaultPath: settings + "quarantine:\n  t/a.py: {until: soon}\n  t/b.py: {reason: x}"})
	c.shardline(1, "check").says("reason is missing", `cannot be "soon"`, "until is missing")
}

// story plays pipelines on a real repository, and mirrors them in the stand-in.
type story struct {
	*checkout
	hub  *githubtest.Server
	main string
}

// pipeline plans, runs and judges the checkout, as the run's jobs would.
func (s *story) pipeline(name string, run github.Run, event github.Event, status int) output {
	s.t.Helper()
	run.Path, run.Conclusion = workflows.File(name), []string{github.Success, github.Failure}[status]
	run = s.hub.AddRun(run, githubtest.Job(workflows.ShardJob(1, "cpu-1"), run.Conclusion))
	job := s.on(s.hub, event, fmt.Sprint("GITHUB_RUN_ID=", run.ID), "GITHUB_RUN_ATTEMPT=1", "GITHUB_REF=refs/heads/"+run.HeadBranch)
	job.step(0, "plan", "PIPELINE="+name)
	job.step(status, "run", "SHARD=cpu-1")
	verdict, _ := job.step(status, "verdict")
	s.hub.Upload(run.ID, workflows.VerdictArtifact(1), githubtest.Files{workflows.VerdictFile: s.read("results/verdict.json")})
	if event.Name == "push" {
		job.step(0, "history")
		s.hub.Upload(run.ID, workflows.HistoryArtifact, githubtest.Files{workflows.HistoryFile: s.read("results/history.json")})
	}
	return verdict
}

func (s *story) propose(files map[string]string) github.PullRequest {
	head := s.change(s.main, files)
	s.hub.AddCommit(head, github.Commit{SHA: head, Parents: []string{s.main}}, nil)
	return s.hub.AddPull(github.PullRequest{HeadSHA: head, Fork: true}, nil)
}

func (s *story) test(pull github.PullRequest, status int) output {
	s.t.Helper()
	s.merge(s.main, pull.HeadSHA)
	return s.pipeline("pr", githubtest.PullRun(pull), s.hub.PullEvent(pull.Number, "synchronize"), status)
}

func (s *story) land(pull github.PullRequest) {
	s.main = s.merge(s.main, pull.HeadSHA)
	s.hub.AddCommit("main", github.Commit{SHA: s.main, Message: fmt.Sprintf("Merge pull request #%d from contributor/topic", pull.Number)}, nil)
	s.hub.UpdatePull(pull.Number, func(p *github.PullRequest) { p.Open = false })
}

func (s *story) push(status int) {
	s.t.Helper()
	testenv.Git(s.t, s.root, "checkout", "-q", s.main)
	s.pipeline("pr", github.Run{HeadSHA: s.main}, github.Event{Name: "push"}, status)
}

func TestTwoGreenBranchesBreakTheDefaultBranch(t *testing.T) {
	t.Parallel()
	const settings = onePool + "  queue: {events: [merge_group], suites: [s]}\nretries: 1\n"
	uses := func(function string) string { return cpuScript(1, "import sizes\nsizes."+function+"()") }
	s := &story{hub: githubtest.New(t), checkout: newCheckout(t, settings, map[string]string{
		"lib/sizes.py": "def chunk(): pass\n", "t/a.py": uses("chunk"), ".gitignore": scratchFiles,
	})}
	s.main = testenv.Commit(t, s.root, "Start")
	s.hub.AddCommit("main", github.Commit{SHA: s.main}, githubtest.Files{config.DefaultPath: settings})
	s.env = slices.Concat(s.env, s.hub.Env())
	s.push(0)

	renames := s.propose(map[string]string{"lib/sizes.py": "def max_chunk(): pass\n", "t/a.py": uses("max_chunk")})
	calls := s.propose(map[string]string{"lib/serve.py": "import sizes\nsizes.chunk()\n", "lib/ci.py": s.read("lib/ci.py") + "import serve\n"})
	s.test(renames, 0)
	s.test(calls, 0)
	good := s.main
	s.land(renames)
	group := github.Event{Name: "merge_group", BaseSHA: s.main, HeadSHA: s.merge(s.main, calls.HeadSHA)}
	s.pipeline("queue", github.Run{Event: group.Name, HeadBranch: "queue", HeadSHA: group.HeadSHA}, group, 1).says("has no attribute 'chunk'")

	s.land(calls) // as it would without the queue
	early := s.propose(map[string]string{"lib/early.py": ""})
	s.test(early, 1).omits("broken on the default branch")
	s.shardline(1, "status", strconv.Itoa(early.Number)).omits("broken on the default branch") // its own run is no evidence
	s.push(1)
	s.shardline(1, "status", strconv.Itoa(early.Number)).says("broken on the default branch")
	s.env = append(s.env, s.hub.EventEnv(github.Event{Name: "schedule"})...)
	s.shardline(0, "watch")
	if comments := s.hub.Comments(early.Number); len(comments) != 1 || !strings.Contains(comments[0].Body, "broken on the default branch") {
		t.Errorf("CI States: %v", comments)
	}
	s.hub.UpdatePull(early.Number, func(p *github.PullRequest) { p.Open = false })
	victim := s.propose(map[string]string{"lib/other.py": ""})
	number := strconv.Itoa(victim.Number)
	s.write(map[string]string{"ran": ""})
	s.test(victim, 1).says("cause: broken on the default branch")
	s.shardline(1, "status", number).says("broken on the default branch")
	s.shardline(0, "broken").says("BROKEN t/a.py", "has no attribute 'chunk'", good[:7], s.main[:7],
		fmt.Sprint("#", renames.Number), fmt.Sprint("#", calls.Number), "blocks:     #"+number)
	if tries := strings.Count(s.read("results/verdict.json"), `"outcome"`); tries != 1 {
		t.Errorf("the broken test was tried %d times", tries)
	}

	mend := s.propose(map[string]string{"lib/serve.py": "import sizes\nsizes.max_chunk()\n"})
	s.land(mend)
	s.push(0)
	s.shardline(0, "broken").says("No test is broken", "must update the branch", "#"+number, s.main[:7])
	s.comment(s.hub, victim.Number, "/rerun-failed-ci").says("was not re-run", s.main[:12], "Update the branch")
	if s.hub.Count("POST /rerun") > 0 {
		t.Error("devices were spent on a certain failure")
	}
	s.shardline(1, "rerun", "--dry-run", number).says("Update the branch")
	leave := func(event, pipeline string) {
		run := s.hub.AddRun(github.Run{Path: workflows.File("pr"), Event: event, HeadSHA: s.main, Conclusion: github.Success})
		past := strings.ReplaceAll(s.read("results/history.json"), `"pipeline":"pr"`, `"pipeline":"`+pipeline+`"`)
		s.hub.Upload(run.ID, workflows.HistoryArtifact, githubtest.Files{workflows.HistoryFile: past})
	}
	leave("push", "nightly")
	s.shardline(0, "rerun", "--dry-run", number).omits("Update the branch") // another pipeline was broken and fixed
	s.shardline(0, "broken").omits("#" + number)
	leave("workflow_dispatch", "pr")
	s.shardline(0, "rerun", "--dry-run", number).omits("Update the branch") // no trusted run wrote that history
	leave("push", "pr")
	s.shardline(0, "broken").says("#" + number)
	s.test(victim, 0) // a new run gets a new merge
	s.shardline(0, "broken").omits("#" + number)
}

func TestLeversWorkWithoutACheckout(t *testing.T) {
	t.Parallel()
	hub, c := onCall(t)
	c.shardline(2, "pause").says("has no gate.pause-issue")
	issue := hub.AddIssue(github.Issue{}).Number
	hub.Commit("main", "Configure", githubtest.Files{config.DefaultPath: onePool + fmt.Sprintf("gate: {pause-issue: %d}", issue)})
	pull := hub.AddPull(github.PullRequest{}, nil).Number
	hub.AddPullRun(pull, workflows.File("pr"), githubtest.Job("test", github.Failure))
	c.shardline(0, "pause").says("CI is paused")
	c.shardline(1, "rerun", strconv.Itoa(pull)).says("paused")
}

func TestCancelIsRedForARunThatGitHubHasNotQueued(t *testing.T) {
	t.Parallel()
	hub, c := githubtest.New(t), newCheckout(t, onePool, nil)
	c.env = append(c.env, hub.Env()...)
	pull := hub.AddPull(github.PullRequest{}, nil).Number
	hub.DelayQueueing(hub.AddPullRun(pull, workflows.File("pr"), githubtest.Job("test", "")).ID, 2*time.Hour)
	hub.Advance(time.Hour)
	c.shardline(1, "cancel", strconv.Itoa(pull)).says("refused", "before it has queued it")
}
