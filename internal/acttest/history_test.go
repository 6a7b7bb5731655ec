package acttest_test

import (
	"testing"

	"github.com/shardline/shardline/internal/acttest"
	"github.com/shardline/shardline/internal/github"
)

func TestAPushLeavesAHistoryForPullRequests(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, oneShardEach)
	push := p.Start("pr", github.Event{Name: "push", Ref: "refs/heads/main"})
	push.Want(t, jobs{"pr verdict": success})
	says(t, push, "plan", "No history, so the plan uses est_time")

	pull := p.StartPull("pr", p.OpenPull(acttest.Files{"test/npu/test_new.py": npuScript("pass")}, "run-ci").Number)
	pull.Want(t, jobs{"pr verdict": success})
	says(t, pull, "plan", "come from 1 run of the default branch", "Skipped, not affected")
}
