package workertest_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/action/workertest"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// Every workflow listens, no schedule fires before the evening, and no person steps in after the command.
func TestAWholeDay(t *testing.T) {
	t.Parallel()
	p := workertest.NewProject(t, workertest.OneShardEach, func(p *workertest.Project) {
		p.Configure(`["smoke-test-*", "base-test-*"]`, "[smoke-test-cpu, base-test-1-npu]")
		p.Write(workertest.Files{
			"test/npu/test_hang.py":    hangsOnce,
			"test/npu/test_counted.py": workertest.NPUTest(`open(os.environ["SHARED"] + "/counted", "a").write("ran\n")`),
		})
	})

	pull := p.OpenPull(sourceChange)
	p.Wait("pr").Want(jobs{"plan": failure, "pr verdict": failure})
	p.Settle()
	wantComment(t, p, pull.Number, "run-ci")

	// One runner dies after it has uploaded a pass, and so does the one that takes over. One upload fails.
	p.Plant(workertest.Fault{Kind: workertest.RunnerLost, Job: "wave 1: npu-1", After: "uploaded"})
	p.Plant(workertest.Fault{Kind: workertest.RunnerLost, Job: "recovery: npu-r1"})
	p.Hub.FailTransfer(githubtest.TransferFault{Call: "CreateArtifact", Name: "shardline-journal-cpu-*", Status: http.StatusForbidden})
	p.Comment(pull.Number, "maintainer", "/tag-and-rerun-ci")
	lost := p.Next("pr")
	p.WaitFor("started")
	p.Until("the upload of a pass", func() bool { return uploadedPass(p, lost.ID, "test_counted.py") })
	p.WriteShared("uploaded")
	lost.Wait().Want(jobs{"wave 1: cpu-1": success, "wave 1: npu-1": failure, "recovery: npu-r1": failure, "pr verdict": failure})
	lost.Says("wave 1: cpu-1", "Failed to CreateArtifact")
	lost.Says("pr verdict", "lost")

	// The workflow token started that attempt, so its end fired no event.
	green := p.Wait("pr")
	if green.Conclusion != success || green.Attempt != 3 || green.TriggeringActor.Login != github.ActionsBot {
		t.Fatalf("attempt %d, by %s, is %s", green.Attempt, green.TriggeringActor.Login, green.Conclusion)
	}
	wantOnePassEach(t, green.Verdict())
	if runs := p.ReadShared("counted"); runs != "ran\n" {
		t.Errorf("the test whose pass was uploaded %q", runs)
	}
	p.Settle()
	wantComment(t, p, pull.Number, "passed")

	p.Merge(pull.Number)
	push := p.Wait("pr")
	push.Want(jobs{"pr verdict": success})
	history, err := shards.ParseHistory(push.File(workflows.HistoryArtifact, workflows.HistoryFile))
	if err != nil || len(history.Runs) != 1 || push.Event != "push" {
		t.Fatalf("the %s left the history %+v, %v", push.Event, history, err)
	}

	next := p.OpenPull(workertest.Files{"test/npu/test_hang.py": hangsOnce + "\n"}, "run-ci")
	planned := p.Wait("pr")
	planned.Want(jobs{"pr verdict": success})
	plan, err := shards.ParsePlan(planned.File("shardline-plan-1", workflows.PlanFile))
	if err != nil {
		t.Fatal(err)
	}
	if test := plan.Shards[0].Tests[0]; !test.Learned || test.Estimate >= test.Declared {
		t.Errorf("the next plan does not use the measured time: %+v", test)
	}

	p.Comment(next.Number, "maintainer", "/rerun-test test_w8a8.py")
	p.Wait(workflows.Tests).Want(jobs{workflows.PartialJob: success})
	p.Settle()
	wantComment(t, p, next.Number, "1 passed")

	p.Schedule("nightly")
	p.Schedule(workflows.Report)
	for _, name := range []string{"nightly", workflows.Report, workflows.Comment, workflows.Wake, workflows.Watch} {
		attempts := p.Attempts(name)
		failed := slices.ContainsFunc(attempts, func(run *workertest.Run) bool { return run.Conclusion == failure })
		if len(attempts) == 0 || failed {
			t.Errorf("the workflow %s ran %d times; one failed: %v", name, len(attempts), failed)
		}
	}
}

func uploadedPass(p *workertest.Project, run int64, file string) bool {
	return slices.ContainsFunc(p.Hub.Artifacts(run), func(artifact github.Artifact) bool {
		if !strings.HasPrefix(artifact.Name, "shardline-progress-") {
			return false
		}
		return strings.Contains(p.ReadArtifact(run, artifact.Name, "journal.jsonl"), file)
	})
}

func wantComment(t *testing.T, p *workertest.Project, number int, text string) {
	t.Helper()
	comments := p.Hub.Comments(number)
	if !slices.ContainsFunc(comments, func(c github.Comment) bool { return c.Author.Bot && strings.Contains(c.Body, text) }) {
		t.Errorf("no comment on #%d says %q: %+v", number, text, comments)
	}
}

// An attempt that an App starts ends with an event, so no job waits for it.
func TestAnAppTakesThePlaceOfTheWorkflowToken(t *testing.T) {
	p := newProject(t, workertest.OnlyNPU, func(p *workertest.Project) {
		p.SetWorkflows("  app: {client-id: Iv23abc, key-secret: APP_KEY}")
		p.Configure("workflows:\n", "commands: {account: \""+workertest.App+"\"}\nworkflows:\n")
	})
	p.Secrets["APP_KEY"] = "the key of the App"
	p.Only("pr", workflows.Comment, workflows.Watch)
	pull := p.OpenPull(sourceChange)
	p.Settle()
	p.Comment(pull.Number, "maintainer", "/tag-and-rerun-ci")
	attempts := p.Attempts("pr")
	last := attempts[len(attempts)-1]
	if last.Conclusion != success || last.TriggeringActor.Login != workertest.App {
		t.Errorf("the last attempt, by %s, is %s", last.TriggeringActor.Login, last.Conclusion)
	}
	wantComment(t, p, pull.Number, "passed")
	for _, run := range p.Attempts(workflows.Watch) {
		if strings.Contains(run.Log, "Waiting.") {
			t.Errorf("run %d waited", run.ID)
		}
	}
}
