package workertest_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/action/workertest"
	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

func TestMain(m *testing.M) { workertest.Main(m) }

type jobs = workertest.Conclusions

const (
	success = github.Success
	failure = github.Failure
	skipped = github.Skipped
)

var sourceChange = workertest.Files{"tinyllm/new.py": "\n"}

// newProject lets events start only the pipelines.
func newProject(t *testing.T, adapt ...func(*workertest.Project)) *workertest.Project {
	t.Helper()
	t.Parallel()
	p := workertest.NewProject(t, adapt...)
	p.Only("pr", "nightly")
	return p
}

// passingTest returns a test file with another registration than workertest.NPUTest gives.
func passingTest(backend, arguments string) string {
	registration := strings.NewReplacer("_npu_", "_"+backend+"_", "est_time=1, suite='base-test-1-npu'", arguments)
	return registration.Replace(workertest.NPUTest("pass"))
}

func reusable(steps string) string {
	return "on:\n  workflow_call:\n    inputs:\n      commit: {type: string, required: true}\n" +
		"jobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:\n" + steps
}

func TestGreenRunAfterABuild(t *testing.T) {
	p := newProject(t, func(p *workertest.Project) {
		p.Configure("    label: run-ci\n", "    label: run-ci\n    build: wheels\n    require: lint\n")
		p.SetWorkflows(`  install: |
    export WHEEL=$(cat "$SHARDLINE_ARTIFACTS/wheel")
    echo "installing for $SHARDLINE_POOL: $SHARDLINE_SUITES"
  teardown: echo "tearing down $SHARDLINE_POOL"`)
		p.Write(workertest.Files{
			".github/workflows/wheels.yml": reusable(`      - run: echo "built-at-${{ inputs.commit }}" >wheel
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a
        with: {name: build-wheel, path: wheel}
`),
			".github/workflows/lint.yml": reusable("      - run: echo linted\n"),
			"test/npu/test_job.py": workertest.NPUTest(`
assert os.environ["WHEEL"] == "built-at-" + os.environ["GITHUB_SHA"]
assert not {"GH_TOKEN", "GITHUB_TOKEN", "GITHUB_OUTPUT", "GITHUB_ENV", "ACTIONS_RUNTIME_TOKEN"} & set(os.environ)
assert not [value for value in os.environ.values() if value.startswith(("token-", "eyJ"))]
print("::set-output name=handed-back::true")
open(os.environ["GITHUB_STEP_SUMMARY"], "a").write("accuracy 0.98")`),
		})
	})
	p.OpenPull(sourceChange, "run-ci")
	run := p.Wait("pr")
	run.Want(jobs{"plan": success, "wheels / job": success, "lint / job": success})
	run.Want(jobs{"leftovers": success, "pr verdict": success})
	verdict := run.Verdict()
	if !verdict.Green() || len(verdict.With(shards.StatusPassed)) != 13 {
		t.Errorf("the verdict is %+v, want 13 passes", verdict)
	}
	pools := map[string]bool{}
	for name, job := range run.Jobs {
		if _, shard, ok := workflows.ShardOf(name); ok {
			pool := shard[:strings.LastIndex(shard, "-")]
			pools[pool] = true
			run.Says(name, "installing for "+pool+": ", "Output of test/", "tearing down "+pool)
			if job.Step(workflows.HandedBackStep) != skipped {
				t.Errorf("a test set an output of %s", name)
			}
		}
	}
	if len(pools) != 3 || !strings.Contains(run.Log, "accuracy 0.98") ||
		strings.Contains(run.Log, "changed paths are not known") {
		t.Errorf("want three pools (got %v), the test's summary, and the changes from git", pools)
	}
	run.Says("plan", "<h3>Pipeline pr: 13 tests")
	run.Says("pr verdict", "<h3>Green: 13 passed</h3>")
}

func TestClosedGateIsRedUntilLabelled(t *testing.T) {
	p := newProject(t, func(p *workertest.Project) {
		p.Configure(`first: ["smoke-test-*"]`, "first: smoke-test-cpu")
		p.Configure(`suites: ["smoke-test-*", "base-test-*"]`, "suites: smoke-test-cpu")
	})
	pull := p.OpenPull(sourceChange)
	run := p.Wait("pr")
	run.Want(jobs{"plan": failure, "pr verdict": failure})
	run.Says("plan", "lacks the label run-ci", "Re-run failed jobs")
	if stopped, quietly := runstate.StoppedAtGate(p.Hub.Jobs(run.ID)...); len(run.Jobs) != 2 || !stopped || quietly {
		t.Fatalf("want no further job, and a gate that shows as closed")
	}

	p.Label(pull.Number, "run-ci")
	p.RerunFailed(run).Want(jobs{"plan": success, "wave 1: cpu-1": success, "pr verdict": success})
}

func TestOptionalPipelineIsQuietWithoutItsLabel(t *testing.T) {
	p := newProject(t, func(p *workertest.Project) {
		p.Configure("    events: [schedule]\n",
			"    events: [pull_request]\n    optional: true\n    label: run-ci-extra\n")
	})
	p.OpenPull(sourceChange, "run-ci")
	run := p.Wait("nightly")
	run.Want(jobs{"plan": success, "nightly verdict": skipped})
	if stopped, quietly := runstate.StoppedAtGate(p.Hub.Jobs(run.ID)...); len(run.Jobs) != 1 || !stopped || !quietly {
		t.Errorf("want no further job, and a gate that shows as quietly closed")
	}
}

func TestSecondAttemptRunsOnlyWhatHasNotPassed(t *testing.T) {
	p := newProject(t, func(p *workertest.Project) {
		workertest.OneShardEach(p)
		once := workertest.NPUTest(`assert os.environ["GITHUB_RUN_ATTEMPT"] == "2", "too early"`)
		p.Write(workertest.Files{"test/npu/test_once.py": once})
	})
	p.OpenPull(sourceChange, "run-ci", gate.KeepGoingLabel)
	first := p.Wait("pr")
	first.Want(jobs{"plan": success, "leftovers": failure, "pr verdict": failure})
	if red := first.Verdict(); len(red.With(shards.StatusFailed)) != 1 || len(red.With(shards.StatusPassed)) != 12 {
		t.Fatalf("the first verdict is %+v, want 1 failure and 12 passes", red)
	}
	first.Says("pr verdict", "AssertionError: too early")

	second := p.RerunFailed(first)
	second.Want(jobs{"pr verdict": success})
	for _, result := range second.Verdict().Tests {
		again := slices.ContainsFunc(result.Tries, func(try shards.Try) bool { return try.Attempt == 2 })
		if again != strings.HasSuffix(result.File, "test_once.py") {
			t.Errorf("%s ran in the second attempt: %v", result.File, again)
		}
	}
}

// The copy of the Action is no release, so the plan job builds the binary and the other jobs get it from there.
func TestDispatchOfOneTestWithACopyOfTheAction(t *testing.T) {
	p := newProject(t, func(p *workertest.Project) {
		p.Configure("  action: "+workertest.PinnedAction+"\n  binary: "+workertest.Binary(t)+"\n", "")
		workertest.CopyAction(t, filepath.Join(p.Root, ".github/actions/shardline"))
		p.AddPrograms(workertest.Files{"go": fmt.Sprintf(`#!/bin/bash
echo "$GITHUB_JOB" >>"$SHARED/builds"
printf '#!/bin/sh\nexec %s "$@"\n' | install /dev/stdin "${@: -2:1}"
`, workertest.Binary(t))})
	})
	p.Dispatch("pr", map[string]string{workflows.InputTests: "test_w8a8.py"})
	run := p.Wait("pr")
	run.Want(jobs{"plan": success, workflows.PartialJob: success, "pr verdict": skipped})
	if verdict := run.Verdict(); len(verdict.Tests) != 1 || !verdict.Partial || !verdict.Green() {
		t.Errorf("the verdict is %+v, want a partial one of one test", verdict)
	}
	if builds := p.ReadShared("builds"); builds != "plan\nplan\nplan\n" {
		t.Errorf("the jobs that built: %q, want the plan job for itself, amd64 and arm64", builds)
	}
}

func TestTestsWorkflowRunsThePullRequestsCommit(t *testing.T) {
	p := newProject(t)
	p.Only()
	pull := p.OpenPull(workertest.Files{"test/npu/test_new.py": workertest.NPUTest("pass")})
	request := workflows.TestsRequest{
		PullRequest: pull.Number, Commit: pull.HeadSHA, Pipeline: "pr", ID: "1", Tests: []string{"test_new.py"},
	}
	p.Dispatch(workflows.Tests, request.Inputs())
	run := p.Wait(workflows.Tests)
	run.Want(jobs{"plan": success, workflows.PartialJob: success})
	if verdict := run.Verdict(); verdict.Commit != pull.HeadSHA || len(verdict.Tests) != 1 {
		t.Errorf("the verdict is %+v, want one test at %s", verdict, pull.HeadSHA)
	}

	fork := p.Hub.AddPull(github.PullRequest{Fork: true, HeadSHA: pull.HeadSHA}, nil)
	request.PullRequest = fork.Number
	p.Dispatch(workflows.Tests, request.Inputs())
	run = p.Wait(workflows.Tests)
	run.Want(jobs{"plan": failure, workflows.PartialJob: failure})
	run.Says("plan", "comes from a fork")
}

func TestSickMachinesAreRecoveredInTheSameRun(t *testing.T) {
	p := newProject(t, func(p *workertest.Project) {
		workertest.OneShardEach(p)
		p.SetWorkflows(`  install: |
    if [ "$SHARDLINE_SHARD" = cuda-1 ]; then echo "OSError: [Errno 28] No space left on device"; exit 1; fi`)
		p.Write(workertest.Files{"test/npu/test_device.py": workertest.NPUTest(`
if os.environ["SHARDLINE_SHARD"] == "npu-1":
    raise RuntimeError("CUDA error: uncorrectable ECC error encountered")`)})
	})
	p.OpenPull(sourceChange, "run-ci")
	run := p.Wait("pr")
	run.Want(jobs{"recovery: cuda-r1": success, "recovery: npu-r1": success, "recovery: cpu-r1": skipped})
	run.Want(jobs{"pr verdict": success})
	if run.Conclusion != success {
		t.Errorf("the run's conclusion is %s", run.Conclusion)
	}
	for shard, want := range (jobs{"cpu-1": skipped, "cuda-1": success, "npu-1": success}) {
		if got := run.Jobs["wave 1: "+shard].Step(workflows.HandedBackStep); got != want {
			t.Errorf("in %s, the step that says that tests were handed back: %s, want %s", shard, got, want)
		}
	}
	for _, result := range run.Verdict().Tests {
		passes := slices.DeleteFunc(result.Tries, func(try shards.Try) bool {
			return try.Outcome != shards.OutcomePassed
		})
		if len(passes) != 1 {
			t.Errorf("%s passed %d times", result.File, len(passes))
		}
	}
}

func TestFailedCheckoutAndPrepareAreHandedBack(t *testing.T) {
	p := newProject(t, func(p *workertest.Project) {
		workertest.OneShardEach(p)
		p.Configure("  action: "+workertest.PinnedAction+"\n", "  prepare: ./prepare\n")
		workertest.CopyAction(t, filepath.Join(p.Root, ".github/actions/shardline"))
		// The first shard's checkout fails, and the others' prepare.
		p.AddPrograms(workertest.Files{"git": fmt.Sprintf(`#!/bin/sh
[ "$1" = fetch ] && [ -z "${GITHUB_JOB##wave-*}" ] && mkdir "$SHARED/checkout" && exit 1
exec %s "$@"
`, testenv.Program(t, "git"))})
		p.Write(workertest.Files{
			"prepare/action.yml": `
runs: {using: composite, steps: [{shell: bash, run: 'test "$GITHUB_JOB" = recovery'}]}`,
		})
	})
	p.Dispatch("pr", map[string]string{workflows.InputSuites: "smoke-test-*"})
	run := p.Wait("pr")
	run.Want(jobs{"wave 1: cpu-1": success, "wave 1: npu-1": success})
	run.Want(jobs{"recovery: cpu-r1": success, "recovery: npu-r1": success, workflows.PartialJob: success})
	if !strings.Contains(run.Log, "the checkout failed") || !strings.Contains(run.Log, "the prepare action failed") {
		t.Errorf("want both causes named")
	}
}

func TestSecondHandBackFailsTheJob(t *testing.T) {
	p := newProject(t, func(p *workertest.Project) {
		p.SetWorkflows(`  install: 'echo "OSError: [Errno 28] No space left on device"; exit 1'`)
	})
	p.AddRunner(workertest.Runner{Name: "full-disk", Labels: []string{"cuda", "npu"}})
	p.Schedule("nightly")
	run := p.Wait("nightly")
	run.Want(jobs{"recovery: cuda-r1": failure, "nightly verdict": failure})
	if verdict := run.Verdict(); len(verdict.FaultyRunners()) != 1 {
		t.Errorf("the verdict names no runner: %+v", verdict)
	}
}

func TestWave2WaitsForAGreenWave1(t *testing.T) {
	p := newProject(t, func(p *workertest.Project) {
		p.Configure(`first: ["smoke-test-*"]`, "first: smoke-test-cpu")
		p.Configure(`suites: ["smoke-test-*", "base-test-*"]`, "suites: [smoke-test-cpu, long-test-1-npu]")
		p.Write(workertest.Files{"test/npu/test_long.py": passingTest("npu", "3000, suite='long-test-1-npu'")})
		p.Configure("max-runners: 2", "max-runners: 1")
		for i := range 40 { // a second wave pays only if the first is likely to find the failure
			quick := passingTest("cpu", "4, suite='smoke-test-cpu'")
			p.Write(workertest.Files{fmt.Sprintf("test/cpu/test_quick%d.py", i): quick})
		}
		p.SetWorkflows(`  install: test "$GITHUB_RUN_ATTEMPT" = 2`)
	})
	p.Only()
	pull := p.OpenPull(sourceChange)
	p.Settle()
	p.Only("pr")
	p.Queue(pull.Number)
	red := p.Wait("pr")
	red.Want(jobs{"wave 1: cpu-1": failure, "wave 2: npu-1": skipped, "leftovers": failure, "pr verdict": failure})
	p.RerunFailed(red).Want(jobs{"wave 1: cpu-1": success, "wave 2: npu-1": success, "pr verdict": success})
}

func TestNothingToRunIsGreenWithAReason(t *testing.T) {
	p := newProject(t, func(p *workertest.Project) {
		p.Configure(`    suites: ["nightly-test-*"]`, "    suites: idle\n    build: wheels")
		p.Write(workertest.Files{
			"test/npu/test_idle.py":        passingTest("npu", "1, suite='idle', disabled='for now'"),
			".github/workflows/wheels.yml": reusable("      - run: exit 1\n"),
		})
	})
	p.Schedule("nightly")
	run := p.Wait("nightly")
	run.Want(jobs{"wheels / job": skipped, "leftovers": skipped, "nightly verdict": success})
	run.Says("nightly verdict", "nothing to run")
}
