package github_test

import (
	"testing"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

func TestAskingAgainIsFreeUntilTheAnswerChanges(t *testing.T) {
	hub := githubtest.New(t)
	pull := hub.AddPull(github.PullRequest{}, nil)
	run := hub.AddPullRun(pull.Number, "pr.yml", githubtest.Job("shard", ""))
	client := hub.Client()
	read := func() github.Run {
		got, err := client.Run(t.Context(), run.ID)
		same(t, err, nil)
		return got
	}
	first, rate := read(), client.Rate()
	same(t, read(), first)
	same(t, client.Rate(), rate)
	same(t, []int{client.Requests(), client.FreeRequests(), hub.Cost(""), hub.Count("")}, []int{1, 1, 1, 2})

	hub.FinishRun(run.ID, github.Success)
	same(t, read().Status, github.Completed)
	same(t, read().Status, github.Completed)
	same(t, []int{client.Requests(), client.FreeRequests(), hub.Cost(""), hub.Count("")}, []int{2, 2, 2, 4})

	hub.Fail(githubtest.Fault{Times: -1})
	if _, err := client.Run(t.Context(), run.ID); err == nil {
		t.Error("a remembered answer was served during an outage")
	}
}

func TestAListGrowsBehindAnUnchangedPage(t *testing.T) {
	hub := githubtest.New(t)
	pull := hub.AddPull(github.PullRequest{}, nil)
	client := hub.Client()
	written := 0
	for _, total := range []int{github.PageSize, github.PageSize + 1, github.PageSize + 1, 2*github.PageSize + 1} {
		for ; written < total; written++ {
			hub.AddComment(pull.Number, "someone", "text")
		}
		comments, err := client.Comments(t.Context(), pull.Number)
		same(t, err, nil)
		same(t, len(comments), total)
	}
}
