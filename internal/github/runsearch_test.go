package github_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

// addRuns adds runs, seven to a minute, and returns their ids, oldest first.
func addRuns(hub *githubtest.Server, count int) []int64 {
	var ids []int64
	for i := range count {
		if i%7 == 0 {
			hub.Advance(time.Minute)
		}
		ids = append(ids, hub.AddRun(github.Run{Conclusion: github.Success}).ID)
	}
	return ids
}

func idsOf(runs []github.Run) []int64 {
	var ids []int64
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return slices.Sorted(slices.Values(ids))
}

func TestRunsGetPastTheCap(t *testing.T) {
	for _, oldestFirst := range []bool{false, true} {
		t.Run(fmt.Sprint("oldest first: ", oldestFirst), func(t *testing.T) {
			hub := githubtest.New(t)
			hub.SetQuirks(githubtest.Quirks{OldestFirst: oldestFirst})
			addRuns(hub, 7)
			since := hub.Now().Add(time.Second)
			want := addRuns(hub, 2150)
			same(t, idsOf(value(github.Collect(hub.Client().Runs(t.Context(), github.RunFilter{Since: since})))), want)
			if !oldestFirst {
				same(t, hub.Count(""), 22)
			}
		})
	}
}

func TestRunsThatNoSpanCanPartAreAnError(t *testing.T) {
	hub := githubtest.New(t)
	for range 1001 {
		hub.AddRun(github.Run{})
	}
	runs, err := github.Collect(hub.Client().Runs(t.Context(), github.RunFilter{Since: hub.Now()}))
	fails(t, err, github.ErrTooLarge)
	same(t, len(runs), 1000)
}

func TestLeavingTheLoopSavesRequests(t *testing.T) {
	hub := githubtest.New(t)
	ids := addRuns(hub, 1200)
	for run := range hub.Client().Runs(t.Context(), github.RunFilter{Branch: "main"}) {
		same(t, run.ID, ids[len(ids)-1])
		break
	}
	same(t, hub.Count(""), 1)
}

func TestARunPushedToTheNextPageComesOnce(t *testing.T) {
	hub := githubtest.New(t)
	want := addRuns(hub, 150)
	hub.Before("&page=2", func(githubtest.Request) { addRuns(hub, 3) })
	same(t, idsOf(value(github.Collect(hub.Client().Runs(t.Context(), github.RunFilter{})))), want)
}

func TestARateLimitOnPageTwoKeepsPageOneAndSaysSo(t *testing.T) {
	hub := githubtest.New(t)
	addRuns(hub, 150)
	hub.SetRateLimit(1, time.Hour)
	runs, err := github.Collect(hub.Client().Runs(t.Context(), github.RunFilter{}))
	_, limited := errors.AsType[*github.RateLimitError](err)
	same(t, []any{len(runs), limited}, []any{100, true})
}

func BenchmarkAWeekOfRunsAndJobs(b *testing.B) {
	for b.Loop() {
		hub := githubtest.New(b)
		for range 1000 {
			hub.AddRun(github.Run{}, slices.Repeat([]github.Job{githubtest.Job("shard", github.Success)}, 30)...)
		}
		client := hub.Client()
		for run, err := range client.Runs(b.Context(), github.RunFilter{}) {
			value(client.AllJobs(b.Context(), value(run, err).ID))
		}
	}
}
