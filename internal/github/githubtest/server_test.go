package githubtest_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

func want[T any](t *testing.T, wanted T) func(T, error) {
	return func(got T, err error) {
		t.Helper()
		if diff := cmp.Diff(wanted, got); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}

func get(hub *githubtest.Server, path string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(http.MethodGet, "/repos/acme/demo"+path, nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+githubtest.Token)
	hub.ServeHTTP(answer, request)
	return answer
}

func TestAPartialRerunRepeatsFailuresAndTheirDependents(t *testing.T) {
	for quirks, listed := range map[githubtest.Quirks]string{
		{}:                         "(plan) (shard-1) shard-2 shard-3 shard-4 (docs) verdict notify",
		{TimedOutNotRerun: true}:   "(plan) (shard-1) shard-2 shard-3 (shard-4) (docs) verdict notify",
		{CancelledNotRerun: true}:  "(plan) (shard-1) shard-2 (shard-3) shard-4 (docs) verdict notify",
		{CarriedJobsMissing: true}: "shard-2 shard-3 shard-4 verdict notify",
	} {
		hub, job := githubtest.New(t), githubtest.Job
		hub.SetQuirks(quirks)
		hub.AddWorkflow(githubtest.Workflow{File: "ci.yml", Needs: map[string][]string{"shard": {"plan"}, "verdict": {"shard"}, "notify": {"verdict"}}})
		run := hub.AddRun(github.Run{}, job("plan", github.Success), job("shard-1", github.Success), job("shard-2", github.Failure),
			job("shard-3", github.Cancelled), job("shard-4", github.TimedOut), job("docs", github.Skipped), job("verdict", github.Skipped), job("notify", github.Success))
		err := hub.RerunFailedJobs(run.ID, "maintainer")
		jobs, listErr := hub.Client().Jobs(t.Context(), run.ID)
		var names []string
		for _, job := range jobs {
			if job.CarriedOver() {
				job.Name = "(" + job.Name + ")"
			}
			names = append(names, job.Name)
		}
		want(t, listed)(strings.Join(names, " "), errors.Join(err, listErr))
	}
}

func TestRerunsThatMayBeRefused(t *testing.T) {
	hub := githubtest.New(t)
	run := hub.AddRun(github.Run{}, githubtest.Job("a", github.Skipped))
	want(t, "This workflow run cannot be retried")(fmt.Sprint(hub.RerunFailedJobs(run.ID, "maintainer")), nil)
	hub.SetQuirks(githubtest.Quirks{RerunWithoutFailure: true})
	for hub.RerunFailedJobs(run.ID, "maintainer") == nil {
	}
	want(t, 51)(hub.Run(run.ID).Attempt, nil)
	hub.SetQuirks(githubtest.Quirks{RerunPastLimit: true})
	err := hub.Rerun(run.ID, "maintainer")
	want(t, github.StartupFailure)(hub.Run(run.ID).Conclusion, err)
}

func TestArtifactsAcrossAttempts(t *testing.T) {
	hub := githubtest.New(t)
	run := hub.AddRun(github.Run{}, githubtest.Job("a", github.Failure))
	accepted := func() bool {
		_, err := hub.UploadArchive(run.ID, "journal", nil)
		return err == nil
	}
	listed := func(rerunErr error) (int, error) {
		artifacts, err := github.Collect(hub.Client().Artifacts(t.Context(), github.ArtifactFilter{RunID: run.ID}))
		return len(artifacts), errors.Join(rerunErr, err)
	}
	want(t, true)(accepted(), nil)
	want(t, false)(accepted(), nil)
	want(t, 1)(listed(hub.RerunFailedJobs(run.ID, "maintainer")))
	hub.SetQuirks(githubtest.Quirks{DuplicateArtifactRefused: true})
	want(t, false)(accepted(), nil)
	hub.SetQuirks(githubtest.Quirks{})
	want(t, true)(accepted(), nil)
	hub.Cancel(run.ID, "maintainer")
	want(t, 0)(listed(hub.Rerun(run.ID, "maintainer")))
}

func TestAWaitingJobAlreadyHasAStartTime(t *testing.T) {
	hub := githubtest.New(t)
	created := hub.Now()
	run := hub.AddRun(github.Run{}, githubtest.Job("a", ""), githubtest.Job("b", ""))
	hub.Advance(time.Hour)
	hub.StartJob(run.ID, "b", "npu-3")
	jobs, err := hub.Client().Jobs(t.Context(), run.ID)
	want(t, []any{github.Queued, created, "", github.InProgress, hub.Now(), "npu-3"})(
		[]any{jobs[0].Status, jobs[0].StartedAt, jobs[0].Runner, jobs[1].Status, jobs[1].StartedAt, jobs[1].Runner}, err)
}

func TestALabelShowsOnTheThirdRead(t *testing.T) {
	hub := githubtest.New(t)
	hub.SetQuirks(githubtest.Quirks{LabelVisibleOnRead: 3})
	client, number := hub.Client(), hub.AddPull(github.PullRequest{}, nil).Number
	labelErr := client.AddLabels(t.Context(), number, "run-ci")
	for _, visible := range []bool{false, false, true} {
		pull, err := client.PullRequest(t.Context(), number)
		want(t, visible)(pull.HasLabel("run-ci"), errors.Join(labelErr, err))
	}
	want(t, []string{"POST /issues/1/labels"})(hub.Writes(), nil)
}

func TestOnlyAFilteredListOfRunsIsCapped(t *testing.T) {
	hub := githubtest.New(t)
	for range 1001 {
		hub.AddRun(github.Run{})
	}
	next := func(query string) string {
		return get(hub, "/actions/runs?"+query).Header().Get("Link")
	}
	want(t, "")(next("per_page=100&page=10&event=push"), nil)
	link := next("per_page=100&page=10")
	want(t, true)(strings.Contains(link, "/repositories/") && strings.Contains(link, "page=11"), nil)
}

type recordingT struct {
	*testing.T
	errors []string
}

func (r *recordingT) Errorf(format string, _ ...any) { r.errors = append(r.errors, format) }

func TestATokenAtTheDownloadHostFailsTheTest(t *testing.T) {
	recorder := &recordingT{T: t}
	hub := githubtest.New(recorder)
	request := httptest.NewRequest(http.MethodGet, "http://downloads.github.invalid/archive", nil)
	request.Header.Set("Authorization", "Bearer "+githubtest.Token)
	response, err := hub.RoundTrip(request)
	want(t, []string{"githubtest: a token was sent to the download host"})(recorder.errors, errors.Join(err, response.Body.Close()))
}

func TestRequestPatterns(t *testing.T) {
	request := githubtest.Request{Method: http.MethodPost, Path: "/actions/runs/7/rerun-failed-jobs", Query: "page=2"}
	for pattern, matches := range map[string]bool{"": true, "POST /rerun": true, "-jobs$ &page=2": true, "/rerun$": false, "GET": false} {
		want(t, matches)(request.Matches(pattern), nil)
	}
}
