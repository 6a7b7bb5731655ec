package runstate

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

func TestFailedBefore(t *testing.T) {
	r := githubtest.New(t)
	fail := func(pull int, file string, cause shards.Cause) {
		run := r.AddPullRun(pull, workflows.File("pr"), githubtest.Job("pr verdict", github.Failure))
		verdict := shards.Verdict{Version: shards.VerdictVersion, Conclusion: shards.ConclusionFailure, Pipeline: "pr", Tests: []shards.Result{
			{TestID: shards.TestID{File: file}, Status: shards.StatusFailed, Failure: &shards.Failure{Cause: cause}},
			{TestID: shards.TestID{File: "unreached.py"}, Status: shards.StatusNotRun},
		}}
		text, _ := json.Marshal(verdict)
		r.Upload(run.ID, workflows.VerdictArtifact(1), githubtest.Files{workflows.VerdictFile: string(text)})
	}
	pull := r.AddPull(github.PullRequest{Fork: true, HeadBranch: "main"}, githubtest.Files{"a": "1"}).Number
	stranger := r.AddPull(github.PullRequest{Fork: true, HeadBranch: "main", Author: githubtest.User("other")}, githubtest.Files{"b": "1"}).Number
	want := func(files ...shards.TestID) {
		t.Helper()
		r.ForgetRequests()
		got, err := FailedBefore(t.Context(), r.Client(), "pr", r.Pull(pull))
		if err != nil || !slices.Equal(got, files) || r.Count("") > 3 {
			t.Errorf("got %v, %v in %d requests; want %v", got, err, r.Count(""), files)
		}
	}
	fail(pull, "old.py", shards.CauseCode)
	want()
	r.Push(pull, githubtest.Files{"a": "2"})
	fail(pull, "previous.py", shards.CauseCode)
	fail(stranger, "theirs.py", shards.CauseCode)
	r.Push(pull, githubtest.Files{"a": "3"})
	want(shards.TestID{File: "previous.py"})
	fail(pull, "sick.py", shards.CauseMachine)
	r.Push(pull, githubtest.Files{"a": "4"})
	want()
}
