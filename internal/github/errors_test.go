package github_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/machine"
)

// fails checks the cause, the words, and that only an outage counts as the machine's fault.
func fails(t *testing.T, err, cause error, words ...string) {
	t.Helper()
	failure, ours := errors.AsType[*github.Error](err)
	if !ours || !errors.Is(err, cause) {
		t.Fatalf("got %v, want %v", err, cause)
	}
	same(t, machine.IsFault(failure), errors.Is(cause, github.ErrUnavailable))
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func clientThrough(transport roundTrip) *github.Client {
	return value(github.New(github.Options{
		Repository: githubtest.Repository, Token: githubtest.Token, APIURL: "http://api.github.invalid",
		Transport: transport, Sleep: func(time.Duration) {},
	}))
}

func TestRefusals(t *testing.T) {
	w, ctx := populate(t), t.Context()
	c := w.Client()
	running := w.AddRun(github.Run{}, githubtest.Job("a", github.Failure), githubtest.Job("b", ""))
	fails(t, c.RerunFailedJobs(ctx, running.ID), github.ErrAlreadyRunning, "This workflow is already running")
	fails(t, c.Rerun(ctx, w.AddRun(github.Run{Conclusion: github.ActionRequired}).ID), github.ErrNotRetriable)
	fails(t, c.Rerun(ctx, 1), github.ErrNotFound, "re-run run 1")
	fails(t, w.ClientWith("stale").Rerun(ctx, w.run.ID), github.ErrBadToken, "Bad credentials")

	reader := w.ClientWith(w.AddToken(github.ActionsBot, "actions: read", "issues: write"))
	fails(t, reader.Rerun(ctx, w.run.ID), github.ErrForbidden, "`actions: write`", "Resource not accessible by integration")
	_, _, err := reader.AddReaction(ctx, w.comment.ID, "+1")
	fails(t, err, github.ErrForbidden, "`pull-requests: write`")
	fails(t, errorOf(w.ClientWith(w.AddToken("visitor")).CanWrite(ctx, "x")), github.ErrForbidden, "`push access`")

	fails(t, errorOf(c.CreateComment(ctx, 1, strings.Repeat("x", github.MaxCommentBytes+1))), github.ErrRefused, "Body is too long")
	w.AddWorkflow(githubtest.Workflow{File: "one.yml", Inputs: []string{"test"}})
	fails(t, errorOf(c.Dispatch(ctx, "one.yml", "main", map[string]string{"x": ""})), github.ErrRefused, `Unexpected inputs provided: ["x"]`)
	fails(t, errorOf(c.Dispatch(ctx, "one.yml", w.fork.HeadBranch, nil)), github.ErrRefused, "No ref found")

	w.Advance(31 * 24 * time.Hour)
	fails(t, c.Rerun(ctx, w.run.ID), github.ErrTooOld)
}

func TestFilesThatCannotBeRead(t *testing.T) {
	w, ctx := populate(t), t.Context()
	c := w.Client()
	large := strings.Repeat("x", 1<<20+1)
	w.Commit("main", "Add a large file", files{"large": large})
	same(t, string(value(c.File(ctx, "large", "", 2<<20))) == large, true)
	fails(t, errorOf(c.File(ctx, "large", "", 1<<20)), github.ErrTooLarge, "1.0 MiB")
	for _, path := range []string{"missing.py", "test", "../pulls/1", "/old.py", ""} {
		fails(t, errorOf(c.File(ctx, path, "", 100)), github.ErrNotFound)
	}
}

func TestOnlyHarmlessCallsAreRepeatedAfterAnOutage(t *testing.T) {
	w, ctx := populate(t), t.Context()
	c := w.Client()
	w.Fail(githubtest.Fault{Times: 3})
	succeeds(t, c.AddLabels(ctx, w.fork.Number, "run-ci"))
	same(t, w.Pull(w.fork.Number).Labels, []string{"run-ci"})
	w.Fail(githubtest.Fault{Times: 4})
	fails(t, errorOf(c.Run(ctx, w.run.ID)), github.ErrUnavailable, "502")
	same(t, c.Requests(), 8)

	w.Fail(githubtest.Fault{Match: "POST", Times: -1, AfterEffect: true})
	_, _, reactionErr := c.AddReaction(ctx, w.comment.ID, "+1")
	for _, err := range []error{
		reactionErr, c.RerunFailedJobs(ctx, w.run.ID), c.Rerun(ctx, w.run.ID),
		errorOf(c.CreateComment(ctx, w.own.Number, "once")), errorOf(c.Dispatch(ctx, "pr.yml", "main", nil)),
	} {
		fails(t, err, github.ErrUnavailable)
	}
	same(t, c.Requests(), 8+5)
	same(t, []int{len(w.Comments(w.own.Number)), len(w.Dispatches()), w.Run(w.run.ID).Attempt}, []int{1, 1, 2})
}

func TestAnAnswerCutShortIsFetchedAgain(t *testing.T) {
	w, tries := populate(t), 0
	c := clientThrough(func(r *http.Request) (*http.Response, error) {
		response, err := w.RoundTrip(r)
		if tries++; tries == 1 {
			response.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
		}
		return response, err
	})
	same(t, value(c.Run(t.Context(), w.run.ID)), w.run)
}

func TestASilentServerTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := clientThrough(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		start := time.Now()
		fails(t, errorOf(c.Run(context.Background(), 1)), github.ErrUnavailable)
		same(t, time.Since(start), 4*30*time.Second)
	})
}

func TestShortRateLimitsAreWaitedOutEvenForWrites(t *testing.T) {
	for name, test := range map[string]struct {
		fault githubtest.Fault
		wait  time.Duration
	}{
		"secondary":        {githubtest.Fault{SecondaryLimit: true, RetryAfter: 7 * time.Second}, 7 * time.Second},
		"without a header": {githubtest.Fault{SecondaryLimit: true}, time.Minute},
		"as 429":           {githubtest.Fault{SecondaryLimit: true, Status: 429}, time.Minute},
		"primary":          {wait: 20 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			w := populate(t)
			start := w.Now()
			if test.fault.SecondaryLimit {
				w.Fail(test.fault)
			} else {
				w.SetRateLimit(0, test.wait)
			}
			same(t, value(w.Client().CreateComment(t.Context(), w.own.Number, "hello")).CreatedAt, start.Add(test.wait))
			same(t, len(w.Comments(w.own.Number)), 1)
		})
	}
}

func TestLongRateLimitsGoByGitHubsClock(t *testing.T) {
	w := populate(t)
	c := w.Client()
	w.SetNow(time.Now().AddDate(1, 0, 0).Truncate(time.Second))
	limitedUntil := func(reset time.Time) {
		t.Helper()
		err := errorOf(c.Run(t.Context(), w.run.ID))
		limit, found := errors.AsType[*github.RateLimitError](err)
		failure, _ := errors.AsType[*github.Error](err)
		if !found || !limit.Reset.Equal(reset) || !machine.IsFault(failure) {
			t.Fatalf("got %v, want a limit until %v", err, reset)
		}
	}
	w.SetRateLimit(0, 10*time.Minute)
	limitedUntil(w.Now().Add(10 * time.Minute))
	w.Advance(10 * time.Minute)
	succeeds(t, errorOf(c.Run(t.Context(), w.run.ID)))
	w.Fail(githubtest.Fault{SecondaryLimit: true, RetryAfter: 5 * time.Minute})
	limitedUntil(w.Now().Add(5 * time.Minute))
	same(t, c.Requests(), 3)
}

func TestRedirectsAreFollowedOnlyWithinTheAPI(t *testing.T) {
	w := populate(t)
	redirectedTo := func(host string) *github.Client {
		return clientThrough(func(r *http.Request) (*http.Response, error) {
			if r.URL.Host != "api.github.invalid" {
				t.Errorf("a request went to %s", r.URL.Host)
			}
			if r.URL.Query().Has("moved") {
				return w.RoundTrip(r)
			}
			recorder := httptest.NewRecorder()
			http.Redirect(recorder, r, "http://"+host+r.URL.Path+"?moved", http.StatusMovedPermanently)
			return recorder.Result(), nil
		})
	}
	same(t, value(redirectedTo("api.github.invalid").Run(t.Context(), w.run.ID)), w.run)
	fails(t, errorOf(redirectedTo("other.invalid").Run(t.Context(), w.run.ID)), github.ErrRefused, "301")
	// Followed, the POST would turn into a GET and seem to have worked.
	fails(t, errorOf(redirectedTo("api.github.invalid").CreateComment(t.Context(), 1, "x")), github.ErrRefused, "301")
}

func TestBadOptions(t *testing.T) {
	for _, options := range []github.Options{
		{}, {Repository: "acme"}, {Repository: "a/b/c"}, {Repository: "acme/.."}, {Repository: "a/b?x"}, {Repository: "a/b", APIURL: "host/api/v3"},
	} {
		if _, err := github.New(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func TestCancellingARunThatIsNotQueuedYet(t *testing.T) {
	w, ctx := populate(t), t.Context()
	delayed := func(by time.Duration) int64 {
		id := w.AddRun(github.Run{}, githubtest.Job("a", "")).ID
		w.DelayQueueing(id, by)
		return id
	}
	soon := delayed(2 * time.Second)
	succeeds(t, w.Client().Cancel(ctx, soon))
	same(t, w.Run(soon).Conclusion, github.Cancelled)

	stuck := delayed(24 * time.Hour)
	for _, tries := range []int{4, 1} { // an old one is not waited for
		w.ForgetRequests()
		fails(t, w.Client().Cancel(ctx, stuck), github.ErrNotCancellable, "has not been queued yet")
		same(t, w.Count("POST /cancel"), tries)
		w.Advance(time.Hour)
	}
}
