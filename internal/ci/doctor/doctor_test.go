package doctor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/ci/doctor"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/workflows"
)

const (
	ok      = doctor.OK
	problem = doctor.Problem
	unknown = doctor.Unknown
)

func TestAHealthyRepository(t *testing.T) {
	r := healthyRepository(t)
	r.wantAllOK()
	t.Logf("%d requests", r.Count(""))
}

func TestLabels(t *testing.T) {
	r := newRepository(t, usualConfig+"  extra: {label: [run-ci, it's slow], suites: [x]}\n")
	r.Configure(func(s *settings) { s.Labels = []github.Label{{Name: "run-ci", Archived: true}} })
	r.want("labels", "run-ci", problem, "Unarchive")
	r.want("labels", "it's slow", problem, `gh label create --repo acme/demo -- 'it'"'"'s slow'`)
}

func TestCommentsOnlyNeedsItsLabelAndNoVerdict(t *testing.T) {
	r := newRepository(t, "")
	r.want("labels", "run-ci", problem, "does not exist")
	r.Configure(func(s *settings) { s.Labels = []github.Label{{Name: "run-ci"}} })
	r.AddRun(github.Run{}, took("ubuntu-latest"))
	r.wantAllOK()
}

func TestWorkflowTexts(t *testing.T) {
	r := healthyRepository(t)
	current := r.setup.Workflows[prWorkflow]
	old := newRepository(t, strings.Replace(usualConfig, "pr: {", "pr: {events: push, ", 1)).setup.Workflows[prWorkflow]
	for _, c := range []struct {
		text   string
		status doctor.Status
		words  string
	}{
		{strings.ReplaceAll(current, "\n", "\r\n"), ok, "current, and enabled"},
		{current + "# mine\n", ok, "edits of its own"},
		{old, problem, `"shardline init",`},
		{old + "# mine\n", problem, "--force"},
		{githubtest.Deleted, problem, "not on main"},
	} {
		r.merge(files{prWorkflow: c.text})
		r.want("workflows", prWorkflow, c.status, c.words)
	}

	r.merge(files{prWorkflow: current, ".github/workflows/shardline-mine.yml": "on: push"})
	r.wantAllOK()
	r.merge(files{".github/workflows/shardline-old.yml": old, config.DefaultPath: usualConfig + "retries: 2\n"})
	r.want("workflows", ".github/workflows/shardline-old.yml", problem, "Delete it")
	r.want("workflows", config.DefaultPath, problem, "differs")
	r.merge(files{config.DefaultPath: githubtest.Deleted})
	r.want("workflows", config.DefaultPath, problem, "not on main")
}

func TestWorkflowStates(t *testing.T) {
	r := healthyRepository(t)
	for state, words := range map[string]string{
		"disabled_manually": "somebody", "disabled_inactivity": "60 days",
		"disabled_fork": "fork", "deleted": "does not list",
	} {
		r.Configure(func(s *settings) { s.WorkflowStates = map[string]string{"shardline-pr.yml": state} })
		r.want("workflows", prWorkflow, problem, words)
	}
	r.Configure(func(s *settings) { s.WorkflowStates["shardline-pr.yml"] = "something_new" })
	r.want("workflows", prWorkflow, unknown, "something_new")
}

func TestTheVerdictMustBeRequired(t *testing.T) {
	r := newRepository(t, usualConfig)
	r.want("required-checks", "pr verdict", problem, "not required on main")
	r.Configure(func(s *settings) { s.ProtectionHidden = true })
	r.want("required-checks", "pr verdict", unknown, "does not show")
	r.Configure(func(s *settings) { s.Rules = []github.BranchRule{{}, {Checks: required("pr verdict")}} })
	r.want("required-checks", "pr verdict", ok, "required on main")
	r.want("required-checks", "other checks", unknown, "does not show")
	r.Configure(func(s *settings) { s.Rules[1].Checks[0].AppID = 7 })
	r.want("required-checks", "pr verdict", unknown, "the App 7")
	r.Configure(func(s *settings) { s.Rules[1].Checks[0].AppID = github.ActionsAppID })
	r.want("required-checks", "pr verdict", ok, "required on main")
}

func TestChecksThatMustNotBeRequired(t *testing.T) {
	r := newRepository(t, usualConfig+`
  extra: {events: [pull_request], label: more, optional: true, suites: [x]}
  nightly: {events: [schedule], suites: [x]}
`)
	unwanted := map[string]string{
		"extra verdict": "optional", "nightly verdict": "does not run on pull requests",
		"wave 1: npu-1": "no such shard", "partial result": "some of the tests",
		"shardline pr / pr verdict": "its job alone",
	}
	r.Configure(func(s *settings) {
		s.Protection = required("pr verdict", "lint", "plan", "gone verdict", "extra verdict")
		for name := range unwanted {
			s.Rules = append(s.Rules, github.BranchRule{Checks: required(name)})
		}
	})
	for name, words := range unwanted {
		r.want("required-checks", name, problem, words)
	}
	r.want("required-checks", "gone verdict", unknown, "no pipeline")
	foreign := func(f doctor.Finding) bool { return f.Subject == "lint" || f.Subject == "plan" }
	if slices.ContainsFunc(r.diagnose(), foreign) {
		t.Error("doctor judged a check that may be another workflow's")
	}
}

func TestAMergeQueue(t *testing.T) {
	r := newRepository(t, strings.Replace(usualConfig, "pr: {", "pr: {events: [pull_request, push], ", 1)+
		"  queue: {events: [pull_request, merge_group], suites: [x]}\n")
	r.Configure(func(s *settings) {
		s.Rules = []github.BranchRule{{MergeQueue: true}, {Checks: required("queue verdict")}}
	})
	r.want("required-checks", "queue verdict", ok, "required")
	r.want("required-checks", "pr verdict", ok, "advice")
	r.Configure(func(s *settings) { s.Protection = required("pr verdict") })
	r.want("required-checks", "pr verdict", problem, "Add merge_group")
}

func TestACopyOfTheAction(t *testing.T) {
	r := healthyRepository(t)
	r.merge(files{actionFile: githubtest.Deleted})
	r.want("action", config.DefaultAction, problem, "git add --force")
	r.merge(files{".github/actions/shardline/action.yaml": "name: shardline"})
	r.wantAllOK()
}

var pinned = strings.Repeat("a", 40)

func withActionIn(t *testing.T, actionRepo string, other githubtest.OtherRepository) *repository {
	r := newRepository(t, usualConfig+"workflows: {action: "+actionRepo+"/ci@"+pinned+"}\n")
	other.Commit, other.Files = pinned, files{"ci/action.yml": "runs: {steps: [{uses: third/helper@v1}, {uses: ./x}]}"}
	r.Configure(func(s *settings) { s.Others = map[string]githubtest.OtherRepository{actionRepo: other} })
	return r
}

func TestAPinnedAction(t *testing.T) {
	r := withActionIn(t, "acme/tools", githubtest.OtherRepository{})
	r.want("action", "acme/tools/ci@", ok, "the commit has")
	r.Configure(func(s *settings) {
		s.Others["acme/tools"] = githubtest.OtherRepository{Commit: strings.Repeat("b", 40)}
	})
	r.want("action", "acme/tools/ci@", problem, "no such commit")
	r.Configure(func(s *settings) { s.Others = nil })
	r.want("action", "acme/tools/ci@", unknown, "does not exist, or is hidden")
}

func TestWhoMayUseAnAction(t *testing.T) {
	for _, c := range []struct {
		ours, actionRepo, theirs, sharing string
		status                            doctor.Status
	}{
		{"private", "other/tools", "public", "", ok},
		{"public", "acme/tools", "private", "organization", problem},
		{"public", "acme/tools", "internal", "organization", problem},
		{"internal", "acme/tools", "private", "organization", problem},
		{"private", "acme/tools", "private", "none", problem},
		{"private", "ACME/tools", "private", "organization", ok},
		{"private", "acme/tools", "internal", "enterprise", ok},
		{"private", "other/tools", "private", "organization", problem},
		{"private", "other/tools", "internal", "enterprise", unknown},
	} {
		r := withActionIn(t, c.actionRepo, githubtest.OtherRepository{Visibility: c.theirs, Sharing: c.sharing})
		r.Configure(func(s *settings) { s.Visibility = c.ours })
		findings := r.diagnose()
		at := slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.Subject == c.actionRepo })
		if at < 0 || findings[at].Status != c.status {
			t.Errorf("%+v: %+v", c, findings)
		}
	}
}

func TestAllowedActions(t *testing.T) {
	r := withActionIn(t, "acme/tools", githubtest.OtherRepository{})
	selected := func(patterns ...string) github.ActionsPolicy {
		return github.ActionsPolicy{Enabled: true, Allowed: github.AllowSelected, Patterns: patterns}
	}
	byGitHub, verified := selected(), selected()
	byGitHub.GitHubOwned, verified.Verified = true, true
	for _, c := range []struct {
		policy                github.ActionsPolicy
		own, checkout, nested doctor.Status
	}{
		{github.ActionsPolicy{Enabled: true, Allowed: github.AllowOwn}, ok, problem, problem},
		{byGitHub, ok, ok, problem},
		{verified, ok, unknown, unknown},
		{selected("Actions/*", "third/helper@v1"), ok, ok, ok},
		{selected("actions/checkout@v6", "third/helper", "th.rd/*"), ok, problem, problem},
		{selected("!actions/checkout@*", "*", "!acme/*"), problem, problem, ok},
	} {
		r.Configure(func(s *settings) { s.Policy = &c.policy })
		r.want("allowed-actions", "acme/tools", c.own, "")
		r.want("allowed-actions", "actions/checkout@", c.checkout, "")
		r.want("allowed-actions", "third/helper", c.nested, "")
	}
	r.Configure(func(s *settings) { s.Policy = &github.ActionsPolicy{} })
	r.want("allowed-actions", githubtest.Repository, problem, "turned off")
}

func TestRunnersInTheLists(t *testing.T) {
	r := newRepository(t, usualConfig)
	r.want("runners", "workflows.runs-on", unknown, "GitHub's own runners")
	r.Configure(func(s *settings) { s.Runners = []github.Runner{{Name: "gpu-1", Labels: npuLabels[:1], Online: true}} })
	r.want("runners", npuPool, problem, "no runner has [self-hosted, npu]")
	r.Configure(func(s *settings) {
		s.OrganizationRunners = []github.Runner{{Name: "npu-1", Labels: []string{"self-hosted", "NPU", "arm64"}}}
	})
	r.want("runners", npuPool, problem, "Start one, such as npu-1")
	r.Configure(func(s *settings) { s.OrganizationRunners[0].Online = true })
	r.want("runners", npuPool, ok, "npu-1 is online")

	r.push(github.Job{Name: "waits", RunsOn: npuLabels})
	r.Advance(59 * time.Minute)
	r.want("runners", npuPool, ok, "online")
	r.Advance(time.Minute)
	r.want("runners", npuPool, problem, "runner group")
	r.Configure(func(s *settings) { s.OrganizationRunners[0].Busy = true })
	r.want("runners", npuPool, ok, "online")
}

func TestAPersonsRepositoryHasOnlyItsOwnRunners(t *testing.T) {
	r := newRepository(t, usualConfig)
	r.Configure(func(s *settings) { s.Personal = true })
	r.want("runners", npuPool, problem, "no runner has")
}

func TestRunnersThatOnlyJobsShow(t *testing.T) {
	r := newRepository(t, usualConfig)
	r.AddRun(github.Run{Path: "older-ci.yml"}, took("npu", "self-hosted", "a3"))
	r.want("runners", npuPool, ok, "machine-1 took a job")
	r.Configure(func(s *settings) { s.Runners = []github.Runner{{Name: "npu-1", Labels: npuLabels}} })
	r.want("runners", npuPool, ok, "machine-1 took a job")
	r.Advance(25 * time.Hour)
	r.want("runners", npuPool, problem, "offline")
	r.Configure(func(s *settings) { s.Runners = nil })
	r.Advance(30 * 24 * time.Hour)
	r.want("runners", npuPool, problem, "in 30 days")
}

func TestRunsAtAClosedGateDoNotHideARunner(t *testing.T) {
	r := healthyRepository(t)
	for range 50 {
		r.AddRun(github.Run{Path: prWorkflow, Event: "pull_request"}, githubtest.Job("plan", github.Failure))
	}
	r.wantAllOK()
}

func TestHistory(t *testing.T) {
	r := newRepository(t, usualConfig)
	want := func(status doctor.Status, words string) {
		t.Helper()
		r.want("history", workflows.HistoryArtifact, status, words)
	}
	r.push(githubtest.Job("plan", github.Cancelled))
	want(unknown, "no push run of shardline-pr.yml has ended on main yet")
	first := r.push(took("a"))
	r.leaveHistory(r.AddRun(github.Run{Path: prWorkflow, Event: "pull_request", Fork: true}, took("a")))
	want(problem, first.URL)
	artifact := r.leaveHistory(first)
	r.push(githubtest.Job("plan", ""))
	want(ok, "it holds 1 run")
	second := r.push(githubtest.Job("plan", github.Failure))
	want(problem, second.URL)
	r.Expire(artifact.ID)
	want(problem, "expired")
	r.Upload(second.ID, workflows.HistoryArtifact, files{workflows.HistoryFile: "{"})
	want(problem, "unusable")

	r = newRepository(t, usualConfig+"workflows: {branches: [master]}\n")
	want(problem, "Add main to workflows.branches")
	r = newRepository(t, strings.Replace(usualConfig, "pr: {", "pr: {events: pull_request, ", 1))
	want(problem, "Add push or schedule")
}

func TestWhatTheTokenMayNotSeeIsUnknown(t *testing.T) {
	for name, r := range map[string]*repository{"healthy": healthyRepository(t), "new": newRepository(t, usualConfig)} {
		r.token = r.AddToken("visitor", "metadata: read")
		if findings := r.diagnose(); findings.Count(unknown) != len(findings) {
			t.Errorf("%s: %+v", name, findings)
		}
	}

	r := withActionIn(t, "acme/tools", githubtest.OtherRepository{Visibility: github.Private})
	r.Configure(func(s *settings) { s.Visibility = github.Private })
	r.token = r.AddToken("maintainer", "contents: read", "actions: read", "issues: read")
	r.want("allowed-actions", githubtest.Repository, unknown, "administration: read")
	r.want("runners", npuPool, unknown, "administration: read")
	r.want("labels", "run-ci", problem, "does not exist")
	for _, f := range r.diagnose() {
		if f.Subject == "acme/tools" && f.Status != unknown {
			t.Errorf("%+v", f)
		}
	}
}

// Whichever request is refused or meets an outage, a healthy repository shows no problem.
func TestNoFailedRequestBecomesAProblem(t *testing.T) {
	counted := healthyRepository(t)
	counted.diagnose()
	for skip := 1; skip < counted.Count(""); skip++ {
		for _, fault := range []githubtest.Fault{{Status: 403, Message: "Forbidden"}, {Times: -1}} {
			r := healthyRepository(t)
			fault.Skip = skip
			r.Fail(fault)
			findings := r.diagnose()
			if findings.Count(problem) > 0 || fault.Times < 0 && findings.Count(unknown) == 0 {
				t.Errorf("%+v: %+v", fault, findings)
			}
			if fault.Times < 0 && r.Count("") != skip+4 {
				t.Errorf("%d requests after an outage at request %d", r.Count(""), skip+1)
			}
		}
	}
}

func TestRequestsAreBoundedInALargeRepository(t *testing.T) {
	r := withActionIn(t, "acme/tools", githubtest.OtherRepository{Visibility: github.Private})
	r.leaveHistory(r.push(took("a")))
	many := files{}
	for i := range 700 {
		many[fmt.Sprintf(".github/workflows/shardline-%d.yml", i)] = "on: push"
		r.AddRun(github.Run{Path: prWorkflow, Event: "pull_request"}, took("a"))
	}
	r.merge(many)
	r.Configure(func(s *settings) {
		s.Policy = &github.ActionsPolicy{Enabled: true, Allowed: github.AllowSelected}
		s.Rules, s.Runners = make([]github.BranchRule, 700), make([]github.Runner, 700)
		s.OrganizationRunners = s.Runners
	})
	r.diagnose()
	if most := 60 + 1 + 2*len(r.setup.Workflows); r.Count("") > most {
		t.Errorf("%d requests, and the manual says %d", r.Count(""), most)
	}
	t.Logf("%d requests", r.Count(""))
	r.want("runners", npuPool, unknown, "only the first 500 runners")
	r.want("required-checks", "pr verdict", unknown, "only the first 500 rules")
	r.want("workflows", prWorkflow, unknown, "only the first 500 workflows")
}
