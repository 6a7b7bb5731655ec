package main_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/ci/status"
	"github.com/shardline/shardline/internal/ci/watch"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/internal/oncall/fetch"
	"github.com/shardline/shardline/internal/oncall/oncalltest"
	"github.com/shardline/shardline/internal/oncall/report"
)

// tape asks the stand-in each request once and then plays its answer back, so that the stand-in's own work is not timed.
type tape struct {
	hub     *githubtest.Server
	answers sync.Map
}

type answer struct {
	http.Response
	body []byte
}

func (t *tape) RoundTrip(request *http.Request) (*http.Response, error) {
	key := request.Method + " " + request.URL.String()
	kept, found := t.answers.Load(key)
	if !found {
		response, err := t.hub.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		body, _ := io.ReadAll(response.Body) // it is in memory
		kept = answer{*response, body}
		t.answers.Store(key, kept)
	}
	played := kept.(answer)
	played.Body, played.Request = io.NopCloser(bytes.NewReader(played.body)), request
	return &played.Response, nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkGitHub runs each command that reads GitHub on one generated week, and on ten, with no cache.
func BenchmarkGitHub(b *testing.B) {
	for _, weeks := range []int{1, 10} {
		b.Run(fmt.Sprint("weeks=", weeks), func(b *testing.B) {
			hub := oncalltest.NewWeeks(b, weeks)
			hub.SetAccess("maintainer", "write")
			hub.SetRateLimit(1e9, time.Hour)
			for _, command := range commandsOn(hub, oncall.Ago(fmt.Sprint(170*weeks, "h"))) {
				recording := &tape{hub: hub.Server}
				run := func(b *testing.B) int {
					client, _ := github.New(github.Options{Repository: githubtest.Repository, Token: githubtest.Token, APIURL: "http://api.github.invalid", Transport: recording})
					if err := command.run(b.Context(), client); err != nil {
						b.Fatal(err)
					}
					return client.Requests()
				}
				b.Run(command.name, func(b *testing.B) {
					requests, start := run(b), cpuTime()
					for b.Loop() {
						run(b)
					}
					b.ReportAllocs()
					b.ReportMetric(float64((cpuTime()-start).Microseconds())/1000/float64(b.N), "cpu-ms/op")
					b.ReportMetric(float64(requests), "requests")
				})
			}
		})
	}
}

type command struct {
	name string
	run  func(context.Context, *github.Client) error
}

func commandsOn(hub *oncalltest.Week, since oncall.Since) []command {
	ask := func(need fetch.Need, show func(io.Writer, *oncall.Snapshot)) func(context.Context, *github.Client) error {
		return func(ctx context.Context, client *github.Client) error {
			s, err := fetch.Fetcher{Client: client, ConfigPath: config.DefaultPath}.Snapshot(ctx, since, need)
			if err == nil {
				show(io.Discard, s)
			}
			return err
		}
	}
	repo := func(client *github.Client) commands.Repo {
		return commands.Repo{Client: client, Root: "none", Config: &config.Config{}, Logf: func(string, ...any) {}, Sleep: func(time.Duration) {}}
	}
	comment := hub.CommentEvent(hub.AddComment(hub.Blocked, "maintainer", "/rerun-failed-ci").ID)
	return []command{
		{"queue", ask(fetch.Jobs, report.Queues)},
		{"flaky", ask(fetch.Verdicts, report.Flakes)},
		{"runners", ask(fetch.Jobs|fetch.Evidence, report.Runners)},
		{"broken", ask(fetch.Breakage, report.Broken)},
		{"report", ask(fetch.Everything, func(w io.Writer, s *oncall.Snapshot) { _ = report.Page(w, s, 0) })},
		{"status", func(ctx context.Context, client *github.Client) error {
			_, err := status.Read(ctx, repo(client), hub.Blocked)
			return err
		}},
		{"rerun", func(ctx context.Context, client *github.Client) error {
			pull, _ := client.PullRequest(ctx, hub.Blocked)
			runs, _ := runstate.HeadRuns(ctx, client, pull)
			_, err := runstate.Plan(ctx, client, &config.Config{}, pull, runs, runstate.Request{})
			return err
		}},
		{"cancel", func(ctx context.Context, client *github.Client) error {
			pull, _ := client.PullRequest(ctx, hub.Blocked)
			_, err := runstate.PlanCancel(ctx, client, &config.Config{}, pull, time.Time{})
			return err
		}},
		{"comment", func(ctx context.Context, client *github.Client) error { return repo(client).Handle(ctx, comment) }},
		{"watch", func(ctx context.Context, client *github.Client) error {
			return watch.New(repo(client)).Sweep(ctx, github.Event{Name: "schedule"})
		}},
	}
}
