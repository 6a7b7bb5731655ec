package oncall_test

import (
	"fmt"
	"testing"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

var passed = shards.Result{TestID: test, Status: shards.StatusPassed}

func fold(h *shards.History, run int64, pipeline string, result shards.Result) *shards.History {
	verdict := &shards.Verdict{Pipeline: pipeline, Commit: fmt.Sprint("c", run), Tests: []shards.Result{result}}
	return h.Fold(shards.PastRun{ID: run}, verdict)
}

// withRedPull has a pull request whose run 25 of the pipeline failed with the signature x.
func withRedPull(h *shards.History, pipeline string) *oncall.Snapshot {
	return &oncall.Snapshot{History: h, Pulls: []github.PullRequest{{Number: 7}}, Runs: []oncall.Run{{
		Run:     github.Run{ID: 25, Event: "pull_request", Path: workflows.File(pipeline)},
		Outcome: &oncall.Outcome{Troubled: []shards.Result{failure("x")}},
	}}}
}

func TestAPassInAnotherPipelineFixesNothing(t *testing.T) {
	h := fold(fold(fold(nil, 10, "pr", passed), 20, "nightly", failure("x")), 30, "pr", passed)
	for pipeline, blocked := range map[string]int{"pr": 0, "nightly": 1} {
		s := withRedPull(h, pipeline)
		if broken := s.Broken(); len(broken) != 1 || broken[0].LastGood != "" || len(broken[0].Blocked) != blocked {
			t.Errorf("with a red run of %s, broken: %+v", pipeline, broken)
		}
		if outdated := s.Outdated(); len(outdated) > 0 {
			t.Errorf("with a red run of %s, outdated: %+v", pipeline, outdated)
		}
	}
	rows := withRedPull(h, "pr").Grid(10).Rows
	if len(rows) != 1 || rows[0].Results[1].Status != shards.StatusFailed || rows[0].Results[2].Status != "" {
		t.Errorf("the grid mixes the pipelines: %+v", rows)
	}
}

func TestAFixOutdatesOnlyRunsOfItsPipeline(t *testing.T) {
	h := fold(fold(nil, 20, "nightly", failure("x")), 30, "nightly", passed)
	for pipeline, want := range map[string]int{"pr": 0, "nightly": 1} {
		if got := withRedPull(h, pipeline).Outdated(); len(got) != want {
			t.Errorf("%s: %+v", pipeline, got)
		}
	}
}

func TestAFailureAndAPassInTwoPipelinesAreNoFlake(t *testing.T) {
	for pipeline, want := range map[string]int{"pr": 0, "nightly": 1} {
		s := oncall.Snapshot{Runs: []oncall.Run{
			{Run: github.Run{ID: 2, Path: workflows.File(pipeline)}, Outcome: &oncall.Outcome{Passed: []shards.TestID{test}}},
			{Run: github.Run{ID: 1, Path: workflows.File("nightly")}, Outcome: &oncall.Outcome{Troubled: []shards.Result{failure("x")}}},
		}}
		if got := s.Flakes(); len(got) != want {
			t.Errorf("a nightly failure and a pass in %s: %+v", pipeline, got)
		}
	}
}
