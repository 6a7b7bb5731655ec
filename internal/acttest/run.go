package acttest

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/workflows"
)

// Run is a finished attempt of a workflow run. The stand-in has it too, with its jobs and artifacts.
type Run struct {
	github.Run
	// Jobs holds those that ran, by name.
	Jobs map[string]*Job
	// Log is everything that act printed.
	Log string

	event  github.Event
	commit string
}

// StartPull runs a pipeline on a pull request, as a push to it would.
func (p *Project) StartPull(pipeline string, number int) *Run {
	return p.Start(pipeline, p.Hub.PullEvent(number, "synchronize"))
}

// Start runs the workflow of a pipeline, or one such as [workflows.Tests], on an event.
func (p *Project) Start(name string, event github.Event) *Run {
	p.t.Helper()
	run, commit := github.Run{Event: event.Name}, p.Hub.Tip(githubtest.DefaultBranch)
	if event.Name == "pull_request" {
		run, commit = githubtest.PullRun(*event.PullRequest), p.merge(event.HeadSHA)
	}
	run.Path, run.Name, run.Status = workflows.File(name), workflows.Title(name), github.InProgress
	return p.attempt(p.Hub.AddRun(run).ID, event, commit)
}

// Again runs the attempt that was started in the stand-in after an earlier one: same event, same commit, artifacts kept.
// act cannot carry a job over, so it repeats them all, also for "re-run failed jobs".
func (p *Project) Again(earlier *Run) *Run {
	p.t.Helper()
	if p.Hub.Run(earlier.ID).Attempt == earlier.Attempt {
		p.t.Fatalf("nothing has re-run run %d", earlier.ID)
	}
	return p.attempt(earlier.ID, earlier.event, earlier.commit)
}

func (p *Project) attempt(id int64, event github.Event, commit string) *Run {
	p.t.Helper()
	testenv.Git(p.t, p.Root, "checkout", "-q", "--detach", commit)
	defer testenv.Git(p.t, p.Root, "checkout", "-q", githubtest.DefaultBranch)
	output, _ := p.act(p.Hub.Run(id), event).CombinedOutput() // a red run is an error too; the jobs tell
	run := &Run{event: event, commit: commit}
	run.Jobs, run.Log = readLog(output)
	if len(run.Jobs) == 0 {
		p.t.Logf("act ran no job:\n%s", output)
	}
	p.record(id, run.Jobs)
	run.Run = p.Hub.Run(id)
	return run
}

func (p *Project) act(run github.Run, event github.Event) *exec.Cmd {
	testenv.Write(p.t, p.scratch, Files{"event.json": string(p.Hub.Payload(event))})
	args := []string{
		event.Name, "--json", "--eventpath", filepath.Join(p.scratch, "event.json"), "--workflows", run.Path, "--actor", run.TriggeringActor.Login,
		"--action-offline-mode", "--no-cache-server", "--no-skip-checkout", "--container-daemon-socket", "-", "--secret", "GITHUB_TOKEN=" + githubtest.Token,
		"--artifact-server-addr", "127.0.0.1", "--artifact-server-port", p.freePort(), "--artifact-server-path", filepath.Join(p.scratch, "artifacts"),
		"--local-repository", PinnedAction + "=" + filepath.Join(p.scratch, "action"),
	}
	for _, label := range []string{"ubuntu-latest", "npu", "cuda"} {
		args = append(args, "--platform", label+"=-self-hosted")
	}
	for name, value := range map[string]any{
		"GITHUB_API_URL": p.Hub.URL(), "GITHUB_RUN_ID": run.ID, "GITHUB_RUN_ATTEMPT": run.Attempt,
		"GITHUB_TRIGGERING_ACTOR": run.TriggeringActor.Login, "STANDIN_ORIGIN": p.Root, "SHARED": p.Shared,
	} {
		args = append(args, "--env", fmt.Sprintf("%s=%v", name, value))
	}
	for action, folder := range standIns(p.t) {
		if pinned := regexp.MustCompile(action + `@\w+`).FindString(p.Read(run.Path)); pinned != "" {
			args = append(args, "--local-repository", pinned+"="+folder)
		}
	}
	cmd := exec.Command("act", args...)
	cmd.Dir = p.Root
	cmd.Env = []string{"PATH=" + p.Path, "HOME=" + p.t.TempDir(), "ACT_DISABLE_VERSION_CHECK=1", "DOCKER_HOST=unix://" + filepath.Join(p.scratch, "none.sock")}
	return cmd
}

func (p *Project) freePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(p.t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// record gives the stand-in an attempt's jobs and new artifacts, and ends the attempt.
func (p *Project) record(id int64, jobs map[string]*Job) {
	p.Hub.DropWaitingJobs(id)
	carried := map[string]bool{}
	for _, job := range p.Hub.Jobs(id) {
		carried[job.Name] = true
	}
	for name, job := range jobs {
		if !carried[name] {
			ended := githubtest.Job(name, job.Conclusion)
			ended.Steps = job.Steps
			p.Hub.AddJob(id, ended)
		}
	}
	known, err := github.Collect(p.Hub.Client().Artifacts(p.t.Context(), github.ArtifactFilter{RunID: id}))
	must(p.t, err)
	uploaded := map[string]bool{}
	for _, artifact := range known {
		uploaded[artifact.Name] = true
	}
	archives, _ := filepath.Glob(p.archive(id, "*")) // the pattern is well formed
	for _, file := range archives {
		if name := filepath.Base(filepath.Dir(file)); !uploaded[name] {
			archive, err := os.ReadFile(file)
			_, refusal := p.Hub.UploadArchive(id, name, archive)
			must(p.t, cmp.Or(err, refusal))
		}
	}
	p.Hub.FinishRun(id, "")
}

func (p *Project) archive(id int64, name string) string {
	return filepath.Join(p.scratch, "artifacts", strconv.FormatInt(id, 10), name, name+".zip")
}
