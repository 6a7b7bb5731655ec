package runstate

import (
	"testing"
	"time"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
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
