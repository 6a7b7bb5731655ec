package runstate_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

type job struct {
	name, conclusion string
	says             []string
	steps            []github.Step
	want             runstate.Class
}

func step(name, conclusion string) github.Step {
	return github.Step{Name: name, Conclusion: conclusion}
}

func TestFailedJobs(t *testing.T) {
	const one, two, recovery = "wave 1: npu-1", "wave 1: npu-2", "recovery: npu-r1"
	says := func(lines ...string) []string { return lines }
	exit := func(code string) string { return "Process completed with exit code " + code + "." }
	lost := job{one, github.Failure, says(githubtest.RunnerLost), nil, runstate.LostRunner}
	sibling := job{two, github.Cancelled, nil, nil, runstate.Collateral}
	verdict := job{"pr verdict", github.Failure, says(exit("1")), nil, runstate.Collateral}
	handedBack := shards.Try{Outcome: shards.OutcomeHandedBack, Shard: "npu-r1", Attempt: 1, Failure: &shards.Failure{Cause: shards.CauseMachine}}
	for name, c := range map[string]struct {
		jobs    []job
		results []shards.Result
		fleet   bool
	}{
		"lost runner":            {jobs: []job{lost, sibling, verdict}, fleet: true},
		"a project's own names":  {jobs: []job{{"test (npu)", github.Failure, lost.says, nil, runstate.LostRunner}, {"Verdict", github.Failure, nil, nil, runstate.Collateral}}, fleet: true},
		"runner shut down":       {jobs: []job{{one, github.Failure, says(githubtest.RunnerShutDown, exit("143")), nil, runstate.LostRunner}}, fleet: true},
		"never picked up":        {jobs: []job{{one, github.Cancelled, says(githubtest.NotAcquired), nil, runstate.NeverPickedUp}, verdict}, fleet: true},
		"queued for a day":       {jobs: []job{{one, github.Cancelled, says(githubtest.QueuedTooLong), nil, runstate.NeverPickedUp}}, fleet: true},
		"verdict's runner lost":  {jobs: []job{{verdict.name, github.Failure, lost.says, nil, runstate.LostRunner}}, fleet: true},
		"hand-back, by step":     {jobs: []job{{recovery, github.Failure, nil, []github.Step{step(workflows.HandedBackStep, github.Success)}, runstate.MachineFault}, verdict}, fleet: true},
		"hand-back, by status":   {jobs: []job{{recovery, github.Failure, says(exit("3")), nil, runstate.MachineFault}}, fleet: true},
		"hand-back, by verdict":  {jobs: []job{{recovery, github.Failure, nil, nil, runstate.MachineFault}}, results: []shards.Result{{Tries: []shards.Try{handedBack}}}, fleet: true},
		"failed upload":          {jobs: []job{{one, github.Failure, nil, []github.Step{step(workflows.RunStep, github.Success), step("Keep", github.Failure)}, runstate.MachineFault}}, fleet: true},
		"failed download":        {jobs: []job{{one, github.Failure, nil, []github.Step{step("Get the plan", github.Failure)}, runstate.MachineFault}}, fleet: true},
		"the verdict's download": {jobs: []job{{verdict.name, github.Failure, nil, []github.Step{step("Get the results", github.Failure)}, runstate.MachineFault}}, fleet: true},
		"a job that sums up":     {jobs: []job{lost, {"pr-test-finish", github.Failure, verdict.says, nil, runstate.Collateral}}, fleet: true},
		"status 3 of another":    {jobs: []job{{"lint", github.Failure, says(exit("3")), nil, runstate.CodeFailure}}},
		"no evidence":            {jobs: []job{{one, github.Failure, nil, nil, runstate.CodeFailure}, sibling, verdict}},
		"lost beside the code":   {jobs: []job{lost, {two, github.Failure, says(exit("1")), nil, runstate.CodeFailure}, verdict}},
		"a test quotes a loss":   {jobs: []job{{one, github.Failure, says("AssertionError: "+githubtest.RunnerLost, exit("1")), nil, runstate.CodeFailure}}},
		"time limit":             {jobs: []job{lost, {two, github.Cancelled, says(githubtest.JobTimeLimit), nil, runstate.CodeFailure}}},
		"cancel":                 {jobs: []job{{one, github.Cancelled, nil, nil, runstate.Cancelled}, verdict}},
		"cancel after a loss":    {jobs: []job{lost, {two, github.Cancelled, says("The run was canceled by @ann."), nil, runstate.Cancelled}}},
		"only the verdict":       {jobs: []job{{verdict.name, github.Failure, nil, nil, runstate.CodeFailure}}},
		"closed gate":            {jobs: []job{{workflows.PlanJob, github.Failure, nil, []github.Step{step(workflows.GateClosedStep, github.Failure)}, runstate.ClosedGate}, verdict}},
		"a test failed, as well": {jobs: []job{lost, sibling, verdict}, results: []shards.Result{{Status: shards.StatusFailed}}},
	} {
		t.Run(name, func(t *testing.T) {
			attempt := runstate.Attempt{Annotations: map[int64][]github.Annotation{}, Verdict: &shards.Verdict{Tests: c.results}}
			var want, got []runstate.Class
			for i, j := range c.jobs {
				attempt.Jobs = append(attempt.Jobs, github.Job{ID: int64(i), Attempt: 1, Name: j.name, Conclusion: j.conclusion, Steps: j.steps})
				for _, message := range j.says {
					attempt.Annotations[int64(i)] = append(attempt.Annotations[int64(i)], github.Annotation{Message: message})
				}
				want = append(want, j.want)
			}
			for _, failed := range attempt.FailedJobs() {
				got = append(got, failed.Class)
			}
			if diff := cmp.Diff(want, got); diff != "" || attempt.IsInfraFailure() != c.fleet {
				t.Errorf("lost to the fleet: %v; classes:\n%s", attempt.IsInfraFailure(), diff)
			}
		})
	}
}

func TestVerdictOf(t *testing.T) {
	const head = "1111111111111111111111111111111111111111"
	verdict := func(commit string) []byte {
		text, _ := json.Marshal(shards.Verdict{Version: 1, Commit: commit, Pipeline: "another"})
		return githubtest.Zip(githubtest.Files{workflows.VerdictFile: string(text)})
	}
	holding := func(text string) []byte { return githubtest.Zip(githubtest.Files{workflows.VerdictFile: text}) }
	for name, c := range map[string]struct {
		event   string
		attempt int
		archive []byte
		usable  bool
	}{
		"of a push":               {"push", 2, verdict(head), true},
		"of a merge commit":       {"pull_request", 2, verdict("merge"), true},
		"of another commit":       {"push", 2, verdict("other"), false},
		"of an earlier attempt":   {"push", 1, verdict(head), false},
		"no archive":              {"pull_request", 2, []byte("text"), false},
		"a path that leads out":   {"pull_request", 2, githubtest.Zip(githubtest.Files{"../verdict.json": "{}"}), false},
		"no JSON":                 {"pull_request", 2, holding("<html>"), false},
		"too large once unpacked": {"pull_request", 2, holding(`{"version":1}` + strings.Repeat(" ", runstate.MaxVerdictSize)), false},
		"too many values":         {"pull_request", 2, holding(`{"version":1,"tests":[` + strings.Repeat("{},", 300_000) + "{}]}"), false},
	} {
		t.Run(name, func(t *testing.T) {
			s := githubtest.New(t)
			run := s.AddRun(github.Run{Path: workflows.File("pr"), Event: c.event, HeadSHA: head, Attempt: 2})
			if _, err := s.UploadArchive(run.ID, workflows.VerdictArtifact(c.attempt), c.archive); err != nil {
				t.Fatal(err)
			}
			got, err := runstate.VerdictOf(t.Context(), s.Client(), run)
			if err != nil || (got != nil) != c.usable || c.usable && (got.Commit != head || got.Pipeline != "pr") {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestWordsThatShardlineQuotesAreNotGitHubs(t *testing.T) {
	for _, quoted := range []string{githubtest.RunnerLost, githubtest.NotAcquired, githubtest.JobTimeLimit, "The task was canceled by its parent", "Process completed with exit code 3."} {
		attempt := runstate.Attempt{Annotations: map[int64][]github.Annotation{0: {{Title: workflows.AnnotationMark + "t/a.py: failed", Message: quoted}}}}
		for conclusion, want := range map[string]runstate.Class{github.Failure: runstate.CodeFailure, github.Cancelled: runstate.Cancelled} {
			attempt.Jobs = []github.Job{{Name: "wave 1: npu-1", Conclusion: conclusion}}
			if got := attempt.FailedJobs()[0]; got.Class != want || got.Reason == quoted {
				t.Errorf("%q in a job that ends as %s: %s, %s", quoted, conclusion, got.Class, got.Reason)
			}
		}
	}
}

func TestAContainerThatDoesNotStartIsJudgedByItsLog(t *testing.T) {
	const daemon = "Error response from daemon: "
	for line, fleet := range map[string]bool{
		daemon + `error gathering device information while adding custom device "/dev/davinci0": no such file or directory`: true,
		daemon + `Get "https://registry.example/v2/": net/http: TLS handshake timeout`:                                      true,
		daemon + "manifest unknown": false,
		"":                          false, // the log is gone
	} {
		mux := http.NewServeMux()
		mux.Handle("/repos/o/r/actions/jobs/1/logs", http.RedirectHandler("/log", http.StatusFound))
		mux.HandleFunc("/repos/o/r/check-runs/1/annotations", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "[]") })
		if line != "" {
			mux.HandleFunc("/log", func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, "\ufeff2026-03-02T09:30:00.1234567Z %s\n2026-03-02T09:30:01.1234567Z ##[error]Docker start fail with exit code 1\n", line)
			})
		}
		server := httptest.NewServer(mux)
		t.Cleanup(server.Close)
		client, err := github.New(github.Options{Repository: "o/r", APIURL: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		attempt := runstate.Attempt{Jobs: []github.Job{{ID: 1, CheckRunID: 1, Conclusion: github.Failure, Steps: []github.Step{step("Initialize containers", github.Failure)}}}}
		err = attempt.Annotate(t.Context(), client)
		if reason := attempt.FailedJobs()[0].Reason; err != nil || attempt.IsInfraFailure() != fleet || strings.Contains(reason, "2026") {
			t.Errorf("%q: %s, %v", line, reason, err)
		}
	}
}

func TestAPersonsCancelIsReadOnce(t *testing.T) {
	s := githubtest.New(t)
	run := s.AddRun(github.Run{}, githubtest.Job("a", ""), githubtest.Job("b", ""), githubtest.Job("c", ""))
	s.Cancel(run.ID, "ann")
	attempt, err := runstate.Read(t.Context(), s.Client(), run, 1)
	if err != nil || !attempt.Has(runstate.Cancelled) || s.Count("/annotations") != 1 {
		t.Errorf("%v, after %v", err, s.Requests(""))
	}
}

func TestOnlyThisAttemptsFailedTestStopsARedispatch(t *testing.T) {
	for failedIn, want := range map[int]bool{1: true, 2: false} {
		tries := []shards.Try{{Outcome: shards.OutcomeFailed, Attempt: failedIn}, {Outcome: shards.OutcomeInterrupted, Attempt: 2}}
		attempt := runstate.Attempt{
			Jobs:        []github.Job{{Attempt: 2, Conclusion: github.Failure}},
			Annotations: map[int64][]github.Annotation{0: {{Message: githubtest.RunnerLost}}},
			Verdict:     &shards.Verdict{Tests: []shards.Result{{Status: shards.StatusFailed, Tries: tries}}},
		}
		if attempt.IsInfraFailure() != want {
			t.Errorf("with a failure in attempt %d, lost to the fleet is %v", failedIn, !want)
		}
	}
}

func TestManyJobsCostFewAnnotations(t *testing.T) {
	for name, c := range map[string]struct {
		first, others, conclusion, last string
		lost                            bool
		requests                        int
	}{
		"a lost runner's siblings":      {githubtest.RunnerLost, "", github.Cancelled, "", true, 5},
		"a later time limit among them": {githubtest.RunnerLost, "", github.Cancelled, githubtest.JobTimeLimit, false, 5},
		"all fail":                      {githubtest.ExitCode1, githubtest.ExitCode1, github.Failure, "", false, 10},
		"all are lost":                  {githubtest.RunnerLost, githubtest.RunnerLost, github.Failure, "", true, 42},
	} {
		s := githubtest.New(t)
		run := s.AddRun(github.Run{}, githubtest.Job("first", ""), githubtest.Job("last", ""))
		s.FinishJob(run.ID, "first", github.Failure, c.first)
		for i := range 40 {
			s.FinishJob(run.ID, s.AddJob(run.ID, githubtest.Job(fmt.Sprint(i), "")).Name, c.conclusion, c.others)
		}
		s.Advance(time.Hour)
		s.FinishJob(run.ID, "last", github.Cancelled, c.last)
		attempt, err := runstate.Read(t.Context(), s.Client(), run, 1)
		if err != nil || attempt.IsInfraFailure() != c.lost || s.Count("/annotations") != c.requests {
			t.Errorf("%s: lost is %v after %d requests: %v", name, attempt.IsInfraFailure(), s.Count("/annotations"), err)
		}
	}
}

func TestOfTwoVerdictArtifactsTheLaterUploadCounts(t *testing.T) {
	hub := githubtest.New(t)
	run := hub.AddRun(github.Run{}, githubtest.Job("a", github.Failure))
	early := hub.Upload(run.ID, workflows.VerdictArtifact(2), nil)
	if err := hub.RerunFailedJobs(run.ID, "ann"); err != nil {
		t.Fatal(err)
	}
	late := hub.Upload(run.ID, workflows.VerdictArtifact(2), nil)
	got, err := runstate.VerdictArtifact(t.Context(), hub.Client(), hub.Run(run.ID))
	if err != nil || got.ID != late.ID || late.ID > early.ID {
		t.Errorf("got %d, %v; want %d, which is lower than %d", got.ID, err, late.ID, early.ID)
	}
}
