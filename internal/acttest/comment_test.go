package acttest_test

import (
	"testing"

	"github.com/shardline/shardline/internal/acttest"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/workflows"
)

func TestCommentTakesAnUnlabelledPullRequestToGreen(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, oneShardEach)
	p.Hub.SetAccess("maintainer", "write")
	pull := p.OpenPull(sourceChange)
	p.Hub.AddWorkflow(githubtest.Workflow{File: workflows.File(workflows.Tests)})
	comment := func(login, body string) *acttest.Run {
		return p.Start(workflows.Comment, p.Hub.CommentEvent(p.Hub.AddComment(pull.Number, login, body).ID))
	}
	closed := p.StartPull("pr", pull.Number)
	closed.Want(t, jobs{"plan": failure, "pr verdict": failure})

	comment("other[bot]", "/tag-and-rerun-ci").Want(t, jobs{"comment": skipped})
	comment("maintainer", "Looks good.\r\n/tag-and-rerun-ci").Want(t, jobs{"comment": success})
	run := p.Again(closed)
	run.Want(t, jobs{"plan": success, "pr verdict": success})
	if !p.Verdict(run).Green() {
		t.Error("the verdict is red")
	}

	comment("maintainer", "/rerun-test `test_w8a8.py`").Want(t, jobs{"comment": success})
	dispatches := p.Hub.Dispatches()
	if len(dispatches) != 1 {
		t.Fatalf("dispatched %v; comments: %v", dispatches, p.Hub.Comments(pull.Number))
	}
	tests := p.Start(workflows.Tests, github.Event{Name: "workflow_dispatch", Inputs: dispatches[0].Inputs})
	if verdict := p.Verdict(tests); !verdict.Green() || len(verdict.Tests) != 1 || verdict.Commit != pull.HeadSHA {
		t.Errorf("the verdict is %+v, want one pass on the head", verdict)
	}
}
