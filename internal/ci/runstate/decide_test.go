package runstate

import (
	"testing"
	"time"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/workflows"
)

func TestDecide(t *testing.T) {
	asked := time.Unix(1000, 0)
	ended := func(conclusion string, attempt int) github.Run {
		return github.Run{Status: github.Completed, Conclusion: conclusion, Attempt: attempt, StartedAt: asked.Add(time.Second)}
	}
	running := github.Run{Status: github.InProgress, Attempt: 2, StartedAt: asked.Add(time.Second)}
	plan, job := githubtest.Job("plan", github.Success), githubtest.Job
	for name, c := range map[string]struct {
		request Request
		facts   Facts
		want    Action
	}{
		"failed":               {Request{}, Facts{Run: ended(github.Failure, 1)}, RerunFailed},
		"skipped":              {Request{GatedOnly: true}, Facts{Run: ended(github.Skipped, 1)}, RerunAll},
		"neutral":              {Request{}, Facts{Run: ended("neutral", 1)}, Leave},
		"not started":          {Request{}, Facts{Run: ended(github.StartupFailure, 1)}, Blocked},
		"last attempt":         {Request{}, Facts{Run: ended(github.Failure, 50)}, RerunFailed},
		"no attempt left":      {Request{}, Facts{Run: ended(github.Failure, 51)}, Blocked},
		"running":              {Request{}, Facts{Run: running}, Wait},
		"restarted since":      {Request{At: asked}, Facts{Run: running}, Served},
		"failed again":         {Request{At: asked}, Facts{Run: ended(github.Failure, 2)}, RerunFailed},
		"failed again, resume": {Request{At: asked, Resumed: true}, Facts{Run: ended(github.Failure, 2)}, Served},
		"draft":                {Request{}, Facts{Run: ended(github.Failure, 1), Gate: gate.Decision{Cause: gate.Draft}}, Blocked},
		"not asked for":        {Request{}, Facts{Run: running, Gate: gate.Decision{Cause: gate.NoLabel, Quiet: true}}, Leave},
		"idle":                 {Request{}, Facts{Run: ended(github.Success, 1), Latest: Attempt{Jobs: []github.Job{plan, job("verdict", github.Skipped)}}}, RerunAll},
		"passed":               {Request{}, Facts{Run: ended(github.Success, 1), Latest: Attempt{Jobs: []github.Job{plan, job("verdict", github.Success)}}}, Leave},
		"past the gate":        {Request{GatedOnly: true}, Facts{Run: ended(github.Failure, 1), Latest: Attempt{Jobs: []github.Job{job("gate", github.Success), job("test", github.Failure)}}}, Leave},
	} {
		if got := Decide(c.request, c.facts); got.Action != c.want || (got.Message != "") != (c.want == Blocked) {
			t.Errorf("%s: %s (%s), want %s", name, got.Action, got.Message, c.want)
		}
	}
}

func TestDecideWithoutARequest(t *testing.T) {
	lost := Attempt{Jobs: []github.Job{{ID: 1, Name: "wave 1: npu-1", Conclusion: github.Failure}}, Annotations: map[int64][]github.Annotation{1: {{Message: githubtest.RunnerLost}}}}
	atGate := func(conclusion string) Attempt {
		return Attempt{Jobs: []github.Job{{Name: workflows.PlanJob, Conclusion: conclusion, Steps: []github.Step{{Name: workflows.GateClosedStep, Conclusion: conclusion}}}}}
	}
	gated, paused := atGate(github.Failure), gate.Decision{Cause: gate.Paused}
	for name, c := range map[string]struct {
		facts   Facts
		attempt int
		action  Action
		reason  Reason
	}{
		"lost":                     {Facts{Latest: lost}, 1, RerunFailed, InfraFailure},
		"lost twice":               {Facts{Latest: lost, Earlier: []Attempt{lost}}, 2, Leave, AttemptsCap},
		"lost after many reruns":   {Facts{Latest: lost}, 11, Leave, RedispatchCap},
		"throttled":                {Facts{Latest: lost, Throttled: true}, 1, Wait, Throttled},
		"paused and throttled":     {Facts{Latest: lost, Throttled: true, Gate: paused}, 1, Paused, GateClosed},
		"superseded":               {Facts{Latest: lost, Superseded: true}, 1, Blocked, NewCommit},
		"closed":                   {Facts{Latest: lost, Pull: &github.PullRequest{}}, 1, Blocked, PullClosed},
		"refused by GitHub":        {Facts{Latest: lost, Refused: TooOld}, 1, Blocked, TooOld},
		"a gate by name only":      {Facts{Latest: Attempt{Jobs: []github.Job{githubtest.Job("gate", github.Failure)}}}, 1, Leave, NoReason},
		"opened, never throttled":  {Facts{Latest: gated, Throttled: true}, 1, RerunFailed, GateOpened},
		"opened after a green run": {Facts{Latest: atGate(github.Success)}, 1, RerunAll, GateOpened},
		"still closed":             {Facts{Latest: gated, Gate: gate.Decision{Cause: gate.Draft}}, 1, Blocked, GateClosed},
		"only looks open":          {Facts{Latest: gated, Earlier: []Attempt{gated, gated}}, 3, Leave, GateStaysClosed},
		"woken":                    {Facts{Latest: gated, Earlier: []Attempt{gated, gated}, LabelsOrDraftChanged: true}, 3, RerunFailed, GateOpened},
	} {
		c.facts.Run = github.Run{Event: "pull_request", Status: github.Completed, Conclusion: c.facts.Latest.Jobs[0].Conclusion, Attempt: c.attempt}
		if got := Decide(Request{Automatic: true}, c.facts); got.Action != c.action || got.Reason != c.reason {
			t.Errorf("%s: %s for reason %d, want %s for reason %d", name, got.Action, got.Reason, c.action, c.reason)
		}
	}
}

func TestDoLosesARace(t *testing.T) {
	hub := githubtest.New(t)
	raced, other := hub.AddRun(github.Run{}, githubtest.Job("a", github.Failure)), hub.AddRun(github.Run{}, githubtest.Job("a", github.Failure))
	if err := hub.RerunFailedJobs(raced.ID, "someone"); err != nil {
		t.Fatal(err)
	}
	steps, err := Do(t.Context(), hub.Client(), []Decision{{Run: github.Run{ID: 999999}, Action: RerunAll}, {Run: raced, Action: RerunFailed}, {Run: other, Action: Cancel}})
	if err == nil || len(steps) != 2 || steps[0].Action != Served || steps[1].Action != Leave {
		t.Errorf("steps %+v, error %v", steps, err)
	}
}
