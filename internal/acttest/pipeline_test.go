package acttest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/acttest"
	"github.com/shardline/shardline/internal/gate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

func TestMain(m *testing.M) { acttest.Main(m) }

type jobs = map[string]string

const (
	success = github.Success
	failure = github.Failure
	skipped = github.Skipped
)

var sourceChange = acttest.Files{"tinyllm/new.py": "\n"}

// oneShardEach keeps a run short: one wave, and one shard for each pool.
func oneShardEach(p *acttest.Project) {
	p.Configure(`    first: ["smoke-test-*"]`+"\n", "")
	for range 3 {
		p.Configure("max-runners: 2", "max-runners: 1")
	}
}

func setWorkflows(p *acttest.Project, keys string) {
	p.Configure("workflows:\n", "workflows:\n"+keys+"\n")
}

// npuScript is a test file that runs body, after the demo's own NPU tests.
func npuScript(body string) string {
	return fmt.Sprintf("import os, sys\nfrom tinyllm.ci import register_npu_ci\nregister_npu_ci(est_time=1, suite='base-test-1-npu')\n"+
		"def main():\n    %s\nif __name__ == '__main__':\n    main()\n", strings.ReplaceAll(body, "\n", "\n    "))
}

func says(t *testing.T, run *acttest.Run, job string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if run.Jobs[job] == nil || !strings.Contains(run.Jobs[job].Log, text) {
			t.Fatalf("%s\nthe job %q does not say %q", run.Log, job, text)
		}
	}
}

func reusable(steps string) string {
	return "on:\n  workflow_call:\n    inputs:\n      commit: {type: string, required: true}\njobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:\n" + steps
}

func TestGreenRunAfterABuild(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, func(p *acttest.Project) {
		p.Configure("    label: run-ci\n", "    label: run-ci\n    build: wheels\n    require: lint\n")
		setWorkflows(p, `  install: |
    export WHEEL=$(cat "$SHARDLINE_ARTIFACTS/wheel")
    echo "installing for $SHARDLINE_POOL: $SHARDLINE_SUITES"
  teardown: echo "tearing down $SHARDLINE_POOL"`)
		p.Write(acttest.Files{
			".github/workflows/wheels.yml": reusable(`      - run: echo "built-at-${{ inputs.commit }}" >wheel
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a
        with: {name: build-wheel, path: wheel}
`),
			".github/workflows/lint.yml": reusable("      - run: echo linted\n"),
			"test/npu/test_job.py": npuScript(`assert os.environ["WHEEL"] == "built-at-" + os.environ["GITHUB_SHA"]
assert not {"GH_TOKEN", "GITHUB_TOKEN", "GITHUB_OUTPUT", "GITHUB_ENV", "ACTIONS_RUNTIME_TOKEN"} & set(os.environ)
assert "workflow-token" not in os.environ.values()
print("::set-output name=handed-back::true")
open(os.environ["GITHUB_STEP_SUMMARY"], "a").write("accuracy 0.98")`),
		})
	})
	run := p.StartPull("pr", p.OpenPull(sourceChange, "run-ci").Number)
	run.Want(t, jobs{"plan": success, "wheels / job": success, "lint / job": success, "leftovers": success, "pr verdict": success})
	verdict := p.Verdict(run)
	if !verdict.Green() || len(verdict.With(shards.StatusPassed)) != 13 {
		t.Errorf("the verdict is %+v, want 13 passes", verdict)
	}
	pools := map[string]bool{}
	for name, job := range run.Jobs {
		if _, shard, ok := workflows.ShardOf(name); ok {
			pool := shard[:strings.LastIndex(shard, "-")]
			pools[pool] = true
			says(t, run, name, "installing for "+pool+": ", "Output of test/", "tearing down "+pool)
			if slices.ContainsFunc(job.Steps, func(s github.Step) bool { return s.Name == workflows.HandedBackStep }) {
				t.Errorf("a test set an output of %s", name)
			}
		}
	}
	if len(pools) != 3 || !strings.Contains(run.Log, "accuracy 0.98") || strings.Contains(run.Log, "changed paths are not known") {
		t.Errorf("%s\nwant three pools (got %v), the test's summary, and the changes from git", run.Log, pools)
	}
	says(t, run, "plan", "<h3>Pipeline pr: 13 tests")
	says(t, run, "pr verdict", "<h3>Green: 13 passed</h3>")
}

func TestClosedGateIsRedUntilLabelled(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, func(p *acttest.Project) {
		p.Configure(`"smoke-test-*"]`+"\n    suites: [\"smoke-test-*\", \"base-test-*\"]", `"smoke-test-cpu"]`+"\n    suites: smoke-test-cpu")
	})
	pull := p.OpenPull(sourceChange)
	run := p.StartPull("pr", pull.Number)
	run.Want(t, jobs{"plan": failure, "pr verdict": failure})
	says(t, run, "plan", "lacks the label run-ci", "Re-run failed jobs")
	if stopped, quietly := gate.Stopped(p.Hub.Jobs(run.ID)); len(run.Jobs) != 2 || !stopped || quietly {
		t.Fatalf("%s\nwant no further job, and a gate that shows as closed", run.Log)
	}

	p.Hub.UpdatePull(pull.Number, func(pull *github.PullRequest) { pull.Labels = []string{"run-ci"} })
	rerunFailed(t, p, run).Want(t, jobs{"plan": success, "wave 1: cpu-1": success, "pr verdict": success})
}

func rerunFailed(t *testing.T, p *acttest.Project, run *acttest.Run) *acttest.Run {
	t.Helper()
	if err := p.Hub.RerunFailedJobs(run.ID, "maintainer"); err != nil {
		t.Fatal(err)
	}
	return p.Again(run)
}

func TestOptionalPipelineIsQuietWithoutItsLabel(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, func(p *acttest.Project) {
		p.Configure("    events: [schedule]\n", "    events: [pull_request]\n    optional: true\n    label: run-ci-extra\n")
	})
	run := p.StartPull("nightly", p.OpenPull(sourceChange, "run-ci").Number)
	run.Want(t, jobs{"plan": success, "nightly verdict": skipped})
	if stopped, quietly := gate.Stopped(p.Hub.Jobs(run.ID)); len(run.Jobs) != 1 || !stopped || !quietly {
		t.Errorf("%s\nwant no further job, and a gate that shows as quietly closed", run.Log)
	}
}

func TestSecondAttemptRunsOnlyWhatHasNotPassed(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, func(p *acttest.Project) {
		oneShardEach(p)
		p.Write(acttest.Files{"test/npu/test_once.py": npuScript(`assert os.environ["GITHUB_RUN_ATTEMPT"] == "2", "too early"`)})
	})
	first := p.StartPull("pr", p.OpenPull(sourceChange, "run-ci", gate.KeepGoingLabel).Number)
	first.Want(t, jobs{"plan": success, "leftovers": skipped, "pr verdict": failure})
	if red := p.Verdict(first); len(red.With(shards.StatusFailed)) != 1 || len(red.With(shards.StatusPassed)) != 12 {
		t.Fatalf("%s\nthe first verdict is %+v, want 1 failure and 12 passes", first.Log, red)
	}
	says(t, first, "pr verdict", "AssertionError: too early")

	second := rerunFailed(t, p, first)
	second.Want(t, jobs{"pr verdict": success})
	for _, result := range p.Verdict(second).Tests {
		again := slices.ContainsFunc(result.Tries, func(try shards.Try) bool { return try.Attempt == 2 })
		if again != strings.HasSuffix(result.File, "test_once.py") {
			t.Errorf("%s ran in the second attempt: %v", result.File, again)
		}
	}
}

// The copy of the Action is no release, so the plan job builds the binary and the other jobs get it from there.
func TestDispatchOfOneTestWithACopyOfTheAction(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, func(p *acttest.Project) {
		p.Configure("  action: "+acttest.PinnedAction+"\n  binary: "+acttest.Binary(t)+"\n", "")
		acttest.CopyAction(t, filepath.Join(p.Root, ".github/actions/shardline"))
		p.Path = testenv.Tree(t, acttest.Files{"go": fmt.Sprintf(`#!/bin/bash
echo "$GITHUB_JOB" >>"$SHARED/builds"
printf '#!/bin/sh\nexec %s "$@"\n' | install /dev/stdin "${@: -2:1}"
`, acttest.Binary(t))}) + ":" + p.Path
	})
	run := p.Start("pr", github.Event{Name: "workflow_dispatch", Inputs: map[string]string{workflows.InputTests: "test_w8a8.py"}})
	run.Want(t, jobs{"plan": success, workflows.PartialJob: success, "pr verdict": skipped})
	if verdict := p.Verdict(run); len(verdict.Tests) != 1 || !verdict.Partial || !verdict.Green() {
		t.Errorf("the verdict is %+v, want a partial one of one test", verdict)
	}
	if builds, _ := os.ReadFile(filepath.Join(p.Shared, "builds")); string(builds) != "plan\nplan\nplan\n" {
		t.Errorf("the jobs that built: %q, want the plan job for itself, amd64 and arm64", builds)
	}
}

func TestTestsWorkflowRunsThePullRequestsCommit(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, nil)
	pull := p.OpenPull(acttest.Files{"test/npu/test_new.py": npuScript("pass")})
	request := workflows.TestsRequest{PullRequest: pull.Number, Commit: pull.HeadSHA, Pipeline: "pr", ID: "1", Tests: []string{"test_new.py"}}
	event := github.Event{Name: "workflow_dispatch", Inputs: request.Inputs()}
	run := p.Start(workflows.Tests, event)
	run.Want(t, jobs{"plan": success, workflows.PartialJob: success})
	if verdict := p.Verdict(run); verdict.Commit != pull.HeadSHA || len(verdict.Tests) != 1 {
		t.Errorf("the verdict is %+v, want one test at %s", verdict, pull.HeadSHA)
	}

	fork := p.Hub.AddPull(github.PullRequest{Fork: true, HeadSHA: pull.HeadSHA}, nil)
	request.PullRequest = fork.Number
	run = p.Start(workflows.Tests, github.Event{Name: "workflow_dispatch", Inputs: request.Inputs()})
	run.Want(t, jobs{"plan": failure, workflows.PartialJob: failure})
	says(t, run, "plan", "comes from a fork")
}

func TestSickMachinesAreRecoveredInTheSameRun(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, func(p *acttest.Project) {
		oneShardEach(p)
		setWorkflows(p, `  install: |
    if [ "$SHARDLINE_SHARD" = cuda-1 ]; then echo "OSError: [Errno 28] No space left on device"; exit 1; fi`)
		p.Write(acttest.Files{"test/npu/test_device.py": npuScript(`if os.environ["SHARDLINE_SHARD"] == "npu-1":
    raise RuntimeError("CUDA error: uncorrectable ECC error encountered")`)})
	})
	run := p.StartPull("pr", p.OpenPull(sourceChange, "run-ci").Number)
	run.Want(t, jobs{"recovery: cuda-r1": success, "recovery: npu-r1": success, "recovery: cpu-r1": skipped, "pr verdict": success})
	if run.Conclusion != success {
		t.Errorf("%s\nthe run's conclusion is %s", run.Log, run.Conclusion)
	}
	if strings.Count(run.Log, "did not finish its tests") != 2 {
		t.Errorf("%s\nwant two jobs that say that they handed tests back", run.Log)
	}
	for _, result := range p.Verdict(run).Tests {
		if passes := slices.DeleteFunc(result.Tries, func(try shards.Try) bool { return try.Outcome != shards.OutcomePassed }); len(passes) != 1 {
			t.Errorf("%s passed %d times", result.File, len(passes))
		}
	}
}

func TestFailedCheckoutAndPrepareAreHandedBack(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, func(p *acttest.Project) {
		oneShardEach(p)
		p.Configure("  action: "+acttest.PinnedAction+"\n", "  prepare: ./prepare\n")
		acttest.CopyAction(t, filepath.Join(p.Root, ".github/actions/shardline"))
		// The first shard's checkout fails, and the others' prepare.
		p.Path = testenv.Tree(t, acttest.Files{"git": fmt.Sprintf(`#!/bin/sh
[ "$1" = fetch ] && [ -z "${GITHUB_JOB##wave-*}" ] && mkdir "$SHARED/checkout" && exit 1
exec %s "$@"
`, testenv.Program(t, "git"))}) + ":" + p.Path
		p.Write(acttest.Files{
			"prepare/action.yml": `runs: {using: composite, steps: [{shell: bash, run: 'test "$GITHUB_JOB" = recovery'}]}`,
		})
	})
	run := p.Start("pr", github.Event{Name: "workflow_dispatch", Inputs: map[string]string{workflows.InputSuites: "smoke-test-*"}})
	run.Want(t, jobs{"wave 1: cpu-1": success, "wave 1: npu-1": success, "recovery: cpu-r1": success, "recovery: npu-r1": success, workflows.PartialJob: success})
	if !strings.Contains(run.Log, "the checkout failed") || !strings.Contains(run.Log, "the prepare action failed") {
		t.Errorf("%s\nwant both causes named", run.Log)
	}
}

func TestSecondHandBackFailsTheJob(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, func(p *acttest.Project) {
		setWorkflows(p, `  install: 'echo "OSError: [Errno 28] No space left on device"; exit 1'`)
	})
	run := p.Start("nightly", github.Event{Name: "schedule"})
	run.Want(t, jobs{"recovery: cuda-r1": failure, "nightly verdict": failure})
	if verdict := p.Verdict(run); len(verdict.SickRunners()) != 1 {
		t.Errorf("the verdict names no runner: %+v", verdict)
	}
}

func TestWave2WaitsForAGreenWave1(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, func(p *acttest.Project) {
		p.Configure(`first: ["smoke-test-*"]`, "first: smoke-test-cpu")
		p.Configure(`suites: ["smoke-test-*", "base-test-*"]`, "suites: [smoke-test-cpu, long-test-1-npu]")
		p.Write(acttest.Files{"test/npu/test_long.py": strings.Replace(npuScript("pass"), "est_time=1, suite='base", "est_time=3000, suite='long", 1)})
		p.Configure("max-runners: 2", "max-runners: 1")
		for i := range 40 { // a second wave pays only if the first is likely to find the failure
			p.Write(acttest.Files{fmt.Sprintf("test/cpu/test_quick%d.py", i): strings.NewReplacer(
				"register_npu", "register_cpu", "est_time=1, suite='base-test-1-npu", "est_time=4, suite='smoke-test-cpu").Replace(npuScript("pass"))})
		}
		setWorkflows(p, `  install: test "$GITHUB_RUN_ATTEMPT" = 2`)
	})
	red := p.Start("pr", github.Event{Name: "merge_group", HeadSHA: p.Hub.Tip("main"), Ref: "refs/heads/gh-readonly-queue/main/pr-1"})
	red.Want(t, jobs{"wave 1: cpu-1": failure, "wave 2: npu-1": skipped, "leftovers": skipped, "pr verdict": failure})
	rerunFailed(t, p, red).Want(t, jobs{"wave 1: cpu-1": success, "wave 2: npu-1": success, "pr verdict": success})
}

func TestNothingToRunIsGreenWithAReason(t *testing.T) {
	t.Parallel()
	p := acttest.NewProject(t, func(p *acttest.Project) {
		p.Configure(`    suites: ["nightly-test-*"]`, "    suites: idle\n    build: wheels")
		p.Write(acttest.Files{
			"test/npu/test_idle.py":        strings.Replace(npuScript("pass"), "'base-test-1-npu'", "'idle', disabled='for now'", 1),
			".github/workflows/wheels.yml": reusable("      - run: exit 1\n"),
		})
	})
	run := p.Start("nightly", github.Event{Name: "schedule"})
	run.Want(t, jobs{"wheels / job": skipped, "leftovers": skipped, "nightly verdict": success})
	says(t, run, "nightly verdict", "nothing to run")
}
