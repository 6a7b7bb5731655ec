package workertest_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/action/workertest"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/workflows"
)

// These tests show that the harness's own mechanisms work, on workflows that have nothing of shardline.

const cancelled = github.Cancelled

// withWorkflows returns a project in which only the given workflows, by name, listen to events.
func withWorkflows(t *testing.T, texts map[string]string) *workertest.Project {
	t.Helper()
	p := newProject(t)
	files, names := workertest.Files{}, []string{}
	for name, text := range texts {
		files[".github/workflows/"+workflows.File(name)], names = "name: "+name+text, append(names, name)
	}
	files["local/action.yml"] = "runs: {using: composite, steps: [{shell: bash, run: echo local}]}"
	p.Only()
	p.Commit("Add workflows", files)
	p.Settle()
	p.Only(names...)
	return p
}

func withJobs(t *testing.T, jobs string) *workertest.Project {
	t.Helper()
	return withWorkflows(t, map[string]string{"own": "\non: workflow_dispatch\njobs:" + jobs})
}

func dispatch(p *workertest.Project) *workertest.Run {
	p.Dispatch("own", nil)
	return p.Wait("own")
}

func TestRerunCarriesJobsAndTheirOutputsOver(t *testing.T) {
	p := withJobs(t, `
  legs:
    name: leg ${{ matrix.id }}
    strategy: {matrix: {include: [{id: a}, {id: b}]}}
    continue-on-error: true
    runs-on: &host ubuntu-latest
    outputs: {a: "${{ steps.s.outputs.a }}", b: "${{ steps.s.outputs.b }}"}
    steps:
      - id: s
        run: |
          echo "${{ matrix.id }}=$GITHUB_RUN_ATTEMPT" >>"$GITHUB_OUTPUT"
          test "${{ matrix.id }}$GITHUB_RUN_ATTEMPT" != b1
  last:
    needs: legs
    runs-on: *host
    steps:
      - uses: actions/github-script@v8
        with:
          script: |
            core.notice('a${{ needs.legs.outputs.a }} b${{ needs.legs.outputs.b }} ' + process.env.GITHUB_JOB)
`)
	first := dispatch(p)
	first.Want(jobs{"leg a": success, "leg b": failure, "last": success})
	first.Says("last", "notice: : a1 b1 last")
	if first.Conclusion != success {
		t.Errorf("the run's conclusion is %s, though the failure is allowed", first.Conclusion)
	}
	second := p.RerunFailed(first)
	second.Want(jobs{"leg a": success, "leg b": success, "last": success})
	second.Says("last", "notice: : a1 b2 last")
	for _, job := range p.Hub.Jobs(first.ID) {
		if job.CarriedOver() != (job.Name == "leg a") {
			t.Errorf("%s shows as carried over: %v", job.Name, job.CarriedOver())
		}
	}
}

func TestCancelStopsJobsUnlessTheyAlwaysRun(t *testing.T) {
	p := withJobs(t, `
  long:
    runs-on: ubuntu-latest
    steps:
      - run: touch "$SHARED/started"; exec sleep 600
      - {name: tidy, if: cancelled(), run: "true"}
  next: {needs: long, runs-on: ubuntu-latest, steps: [{run: "true"}]}
  last: {needs: long, if: always(), runs-on: ubuntu-latest, steps: [{run: "test ${{ needs.long.result }} = cancelled"}]}
`)
	p.Dispatch("own", nil)
	run := p.Next("own")
	p.WaitFor("started")
	p.Until("a running step in the API", func() bool {
		running := func(step github.Step) bool { return step.Status == github.InProgress }
		return slices.ContainsFunc(p.Hub.Jobs(run.ID)[0].Steps, running)
	})
	p.Hub.Cancel(run.ID, "alice")
	run.Wait().Want(jobs{"long": cancelled, "next": cancelled, "last": success})
	run.Says("long", "The run was canceled by @alice.")
	if run.Conclusion != cancelled || run.Jobs["long"].Step("tidy") != success {
		t.Errorf("the run is %s, with the steps %+v", run.Conclusion, run.Jobs["long"].Steps)
	}
}

func TestFailFastAndTheTimeLimitCancelJobs(t *testing.T) {
	p := withJobs(t, `
  legs:
    name: leg ${{ matrix.id }}
    strategy: {matrix: {include: [{id: red}, {id: long}]}}
    runs-on: ubuntu-latest
    steps: [{run: "test ${{ matrix.id }} = long; exec sleep 600"}]
  slow: {runs-on: ubuntu-latest, timeout-minutes: 1, steps: [{run: exec sleep 600}]}
`)
	p.Minute = 3 * time.Second
	run := dispatch(p)
	run.Want(jobs{"leg red": failure, "leg long": cancelled, "slow": cancelled})
	run.Says("leg long", "The strategy configuration was canceled")
	run.Says("slow", "has exceeded the maximum execution time of 1m0s")
	if run.Conclusion != failure {
		t.Errorf("the run's conclusion is %s", run.Conclusion)
	}
}

func TestAForkGetsNoSecretsUntilItIsMerged(t *testing.T) {
	p := withWorkflows(t, map[string]string{"own": `
on: {pull_request: {types: [synchronize]}, push: {branches: [main]}}
jobs:
  job:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: echo "$GITHUB_REF has $(cat note) and ${#KEY} letters" >>"$GITHUB_STEP_SUMMARY"
        env: {KEY: "${{ secrets.KEY }}"}
`})
	p.Secrets["KEY"] = "hidden"
	pull := p.OpenPullAs(github.PullRequest{Fork: true}, workertest.Files{"note": "one"})
	p.Push(pull.Number, workertest.Files{"note": "two"})
	p.Wait("own").Says("job", "refs/pull/1/merge has two and 0 letters")
	merged := p.Merge(pull.Number)
	push := p.Wait("own")
	push.Says("job", "refs/heads/main has two and 6 letters")
	if push.HeadSHA != merged || len(p.Attempts("own")) != 2 {
		t.Errorf("the push ran on %s, want %s and no third run", push.HeadSHA, merged)
	}

	address := fmt.Sprintf("%s/repos/%s/actions/jobs/%d/logs", p.Hub.URL(), githubtest.Repository, push.Jobs["job"].ID)
	log, err := exec.Command("curl", "--silent", "--location", "--oauth2-bearer", githubtest.Token, address).Output()
	if err != nil || !strings.Contains(string(log), "KEY: ***") {
		t.Errorf("the log in the API is %q (%v)", log, err)
	}
}

func TestFaultsOfRunners(t *testing.T) {
	p := withJobs(t, `
  lost: &job
    runs-on: ubuntu-latest
    steps:
      - run: touch "$SHARED/$GITHUB_JOB"; exec sleep 600
      - {if: always(), run: touch "$SHARED/later"}
  stopped: *job
  untaken: *job
`)
	p.Plant(workertest.Fault{Kind: workertest.RunnerLost, Job: "lost", After: "lost"})
	p.Plant(workertest.Fault{Kind: workertest.RunnerStopped, Job: "stopped", After: "stopped"})
	p.Plant(workertest.Fault{Kind: workertest.NotAcquired, Job: "untaken"})
	run := dispatch(p)
	run.Want(jobs{"lost": failure, "untaken": cancelled})
	run.Says("lost", githubtest.RunnerLost)
	run.Says("stopped", githubtest.RunnerShutDown)
	run.Says("untaken", githubtest.NotAcquired)
	if _, err := os.Stat(filepath.Join(p.Shared, "later")); err == nil {
		t.Error("a step ran after its runner had gone")
	}
}

func TestRefusedUploadFailsItsStep(t *testing.T) {
	p := withJobs(t, `
  job:
    runs-on: ubuntu-latest
    steps:
      - run: echo one >file
      - {continue-on-error: true, uses: &upload actions/upload-artifact@v7, with: {name: note, path: file}}
      - {uses: *upload, with: {name: note, path: file}}
      - run: echo two >file
      - {uses: *upload, with: {name: note, path: file, overwrite: true}}
      - {uses: actions/download-artifact@v8, with: {pattern: "none-*", path: got}}
      - {uses: actions/download-artifact@v8, with: {pattern: "no*", path: got}}
      - run: grep two got/file
`)
	p.Hub.FailTransfer(githubtest.TransferFault{Call: "CreateArtifact", Name: "no*", Status: http.StatusForbidden})
	run := dispatch(p)
	run.Want(jobs{"job": success})
	run.Says("job", "Failed to CreateArtifact", "(403)")
	if got := string(run.File("note", "file")); got != "two\n" || len(p.Hub.Artifacts(run.ID)) != 1 {
		t.Errorf("the artifact holds %q, and the run has %v", got, p.Hub.Artifacts(run.ID))
	}
}

// The follower re-runs the first attempt with its own token, which fires nothing, and a later one with an App's.
func TestWhoseRerunFiresWorkflowRun(t *testing.T) {
	p := withWorkflows(t, map[string]string{"own": `
on: workflow_dispatch
jobs:
  job: {runs-on: ubuntu-latest, steps: [{run: "false"}]}
`, "follower": `
on: {workflow_run: {workflows: [own], types: [completed]}}
jobs:
  job:
    if: github.event.workflow_run.run_attempt < 4
    runs-on: ubuntu-latest
    permissions: {actions: write}
    steps:
      - id: app
        if: github.event.workflow_run.run_attempt == 3
        uses: actions/create-github-app-token@v3
        with: {app-id: "${{ vars.APP }}", private-key: "${{ secrets.KEY }}", permission-actions: write}
      - run: |
          call() { curl -s -o /dev/null -w '%{http_code}' -H "Authorization: Bearer $TOKEN" "$@"; }
          test "$(call "$API/pulls")" = 403
          test "$(call -X POST "$API/actions/runs/${{ github.event.workflow_run.id }}/rerun")" = 201
        env:
          TOKEN: ${{ steps.app.outputs.token || github.token }}
          API: ${{ github.api_url }}/repos/${{ github.repository }}
`})
	p.Vars["APP"], p.Secrets["KEY"] = "7", "the key of the App"
	first := dispatch(p)
	if own, followers := p.Attempts("own"), p.Attempts("follower"); len(own) != 2 || len(followers) != 1 {
		t.Fatalf("%d attempts and %d followers, want 2 and 1", len(own), len(followers))
	}
	p.RerunFailed(first)
	own, followers := p.Attempts("own"), p.Attempts("follower")
	if len(own) != 4 || len(followers) != 3 || own[3].TriggeringActor.Login != workertest.App {
		t.Fatalf("%d attempts and %d followers, want 4 and 3, the last by the App", len(own), len(followers))
	}
	followers[1].Want(jobs{"job": success})
}

func TestConcurrencyGroupKeepsOneRunPending(t *testing.T) {
	p := withWorkflows(t, map[string]string{"own": `
on: {workflow_dispatch: {inputs: {urgent: {type: boolean}}}}
concurrency: {group: one, cancel-in-progress: "${{ inputs.urgent }}"}
jobs:
  job: {runs-on: ubuntu-latest, steps: [{run: '${{ inputs.urgent }} || { touch "$SHARED/started"; exec sleep 600; }'}]}
`})
	p.Dispatch("own", nil)
	running := p.Next("own")
	p.WaitFor("started")
	p.Dispatch("own", nil)
	p.Dispatch("own", nil)
	if replaced := p.Wait("own"); replaced.Conclusion != cancelled || len(replaced.Jobs) != 0 {
		t.Fatalf("the pending run ended as %s, with the jobs %v", replaced.Conclusion, replaced.Jobs)
	}
	if status := p.Hub.Run(running.ID).Status; status != github.InProgress {
		t.Fatalf("the first run is %s", status)
	}
	p.Dispatch("own", map[string]string{"urgent": "true"})
	running.Wait().Says("job", "higher priority waiting request")
	p.Attempts("own")[3].Want(jobs{"job": success})
}

func TestRootsFilesFromAContainerFailTheNextCheckout(t *testing.T) {
	p := withJobs(t, `
  inside:
    runs-on: docker
    container:
      image: registry.invalid/private/npu
      credentials: {username: user, password: "${{ secrets.REGISTRY }}"}
    steps:
      - uses: actions/checkout@v6
      - run: test "$(id -u) $PWD" = "0 /__w/demo/demo"; python3 -c pass; mkdir left; touch left/behind
  outside:
    needs: inside
    runs-on: docker
    steps:
      - uses: actions/checkout@v6
`)
	p.Secrets["REGISTRY"] = workertest.RegistryPassword
	p.AddRunner(workertest.Runner{Name: "box", Labels: []string{"docker"}, NonRoot: true, Docker: true})
	run := dispatch(p)
	run.Want(jobs{"inside": success, "outside": failure})
	run.Says("outside", "EACCES")
}

func TestRunnerThatIsNotRootKeepsItsFiles(t *testing.T) {
	p := withJobs(t, `
  first:
    runs-on: box
    steps:
      - {uses: actions/checkout@v6, with: {sparse-checkout: local}}
      - run: test "$(id -u)" != 0; test -f local/action.yml; test ! -e tinyllm; touch dirt ../kept
  second:
    needs: first
    runs-on: box
    steps:
      - uses: actions/checkout@v6
      - run: test "$RUNNER_NAME" = box; test -d tinyllm; test ! -e dirt; test -f ../kept
`)
	p.AddRunner(workertest.Runner{Name: "box", Labels: []string{"box"}, NonRoot: true})
	dispatch(p).Want(jobs{"first": success, "second": success})
}

func TestPodSharesNoFilesWithItsRunner(t *testing.T) {
	p := withJobs(t, `
  pod:
    runs-on: k8s
    container: ghcr.io/acme/private/npu
    permissions: {contents: read, packages: read}
    steps:
      - uses: actions/checkout@v6
      - id: s
        run: test -f local/action.yml; python3 -c pass; echo "node=$NODE_NAME" >>"$GITHUB_OUTPUT"
      - {name: output, run: 'test "${{ steps.s.outputs.node }}" = ascend-7'}
      - uses: ./local
  bare: {needs: pod, if: always(), runs-on: k8s, steps: [{run: "true"}]}
`)
	p.AddCluster(workertest.Cluster{Labels: []string{"k8s"}, Nodes: []string{"ascend-7"}})
	run := dispatch(p)
	run.Want(jobs{"pod": failure, "bare": failure})
	run.Says("pod", "Can't find 'action.yml'")
	run.Says("bare", "Jobs without a job container are forbidden")
	if pod := run.Jobs["pod"]; pod.Step("output") != success || pod.Runner == run.Jobs["bare"].Runner {
		t.Errorf("the job ran on %s, with the steps %+v", pod.Runner, pod.Steps)
	}
}

func TestFaultsOfPods(t *testing.T) {
	p := withJobs(t, `
  killed: &job
    runs-on: k8s
    container: npu
    steps:
      - run: touch "$SHARED/started"; sleep 600
      - {if: always(), run: "true"}
  uncreated: *job
  offline: *job
`)
	p.AddCluster(workertest.Cluster{Labels: []string{"k8s"}})
	p.Plant(workertest.Fault{Kind: workertest.PodKilled, Job: "killed", After: "started"})
	p.Plant(workertest.Fault{Kind: workertest.PodNotCreated, Job: "uncreated"})
	p.Plant(workertest.Fault{Kind: workertest.PodNotOnline, Job: "offline"})
	run := dispatch(p)
	for name, cause := range map[string]string{
		"killed": "exit code 137", "uncreated": "failed to create job pod", "offline": "pod failed to come online",
	} {
		run.Want(jobs{name: failure})
		for _, text := range []string{cause, "Executing the custom container implementation failed"} {
			says := func(a github.Annotation) bool { return strings.Contains(a.Message, text) }
			if !slices.ContainsFunc(run.Jobs[name].Annotations, says) {
				t.Errorf("no annotation of %s says %q", name, text)
			}
		}
	}
}
