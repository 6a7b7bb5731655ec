package workertest_test

import (
	"testing"

	"github.com/shardline/shardline/internal/action/workertest"
)

func TestAPushLeavesAHistoryForPullRequests(t *testing.T) {
	p := newProject(t, workertest.OneShardEach)
	p.Commit("Change the code", sourceChange)
	push := p.Wait("pr")
	push.Want(jobs{"pr verdict": success})
	push.Says("plan", "No history, so the plan uses est_time")

	p.OpenPull(workertest.Files{"test/npu/test_new.py": workertest.NPUTest("pass")}, "run-ci")
	pull := p.Wait("pr")
	pull.Want(jobs{"pr verdict": success})
	pull.Says("plan", "come from 1 run of the default branch", "Skipped, not affected")
}
