package workertest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/shardline/shardline/internal/testenv"
)

// runnerUser is the id of the user, and the group, of a runner that is not root.
const runnerUser = 1001

// NodeVariable holds, in a pod, the name of its node.
const NodeVariable = "NODE_NAME"

// Runner is a self-hosted runner. It takes one job at a time, and keeps its folder _work from job to job.
type Runner struct {
	Name    string
	Labels  []string
	NonRoot bool     // containers still run as root
	Docker  bool     // the test skips where the machine allows no daemon
	Env     []string // as NAME=value
}

// Cluster is a scale set of actions-runner-controller in the mode kubernetes-novolume. Each job gets a new runner
// with a new name, and must name a container.
type Cluster struct {
	Labels []string
	Nodes  []string // that the pods go to in turn; default: node-1
	Env    []string // of the pods, as NAME=value
}

type runner struct {
	Runner
	root string
	kept bool
	busy bool
}

type runners struct {
	mu       sync.Mutex
	kept     []*runner
	clusters []Cluster
	made     int
	pods     int
}

// AddRunner adds a runner, and returns its folder _work. Jobs that it can take wait for it, or for another such runner.
func (p *Project) AddRunner(r Runner) (work string) {
	p.t.Helper()
	if r.NonRoot && os.Chown(p.t.TempDir(), runnerUser, runnerUser) != nil {
		testenv.Missing(p.t, "needs to be root, or to have subordinate user ids")
	}
	if r.Docker {
		needDocker(p.t)
	}
	p.runners.mu.Lock()
	defer p.runners.mu.Unlock()
	added := &runner{Runner: r, root: filepath.Join(p.dir, r.Name), kept: true}
	p.runners.kept = append(p.runners.kept, added)
	return filepath.Join(added.root, "_work")
}

// AddCluster sends the jobs that ask for its labels to pods.
func (p *Project) AddCluster(c Cluster) {
	p.runners.mu.Lock()
	defer p.runners.mu.Unlock()
	if c.Nodes == nil {
		c.Nodes = []string{"node-1"}
	}
	p.runners.clusters = append(p.runners.clusters, c)
}

// takeRunner returns nil if the job is cancelled first.
func (p *Project) takeRunner(cancelled context.Context, labels []string) *runner {
	for cancelled.Err() == nil {
		if r := p.freeRunner(labels); r != nil {
			return r
		}
		time.Sleep(pollInterval)
	}
	return nil
}

func (p *Project) freeRunner(labels []string) *runner {
	all := &p.runners
	all.mu.Lock()
	defer all.mu.Unlock()
	fits := func(own []string) bool {
		return !slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(own, label) })
	}
	claimed := false
	for i, r := range all.kept {
		if fits(r.Labels) && !r.busy {
			r.busy = true
			all.kept = append(slices.Delete(all.kept, i, i+1), r) // the next job prefers another
			return r
		}
		claimed = claimed || fits(r.Labels)
	}
	if claimed {
		return nil
	}
	all.made++
	made := Runner{Name: fmt.Sprint("host-", all.made)}
	if at := slices.IndexFunc(all.clusters, func(c Cluster) bool { return fits(c.Labels) }); at >= 0 {
		cluster := all.clusters[at]
		made.Name = fmt.Sprint("scale-set-runner-", all.made)
		made.Env = cluster.runnerEnvironment(cluster.Nodes[all.pods%len(cluster.Nodes)])
		all.pods++
	}
	return &runner{Runner: made, root: filepath.Join(p.dir, made.Name)}
}

func (c Cluster) runnerEnvironment(node string) []string {
	inPod, _ := json.Marshal(append([]string{NodeVariable + "=" + node}, c.Env...)) // strings always encode
	return []string{
		"ACTIONS_RUNNER_CONTAINER_HOOKS=" + built("hook.js"), "ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER=true",
		"WORKERTEST_POD_ENV=" + string(inPod),
	}
}

func (p *Project) giveBack(r *runner) {
	if !r.kept {
		_ = os.RemoveAll(r.root) // the project's folder goes in the end
	}
	p.runners.mu.Lock()
	defer p.runners.mu.Unlock()
	r.busy = false
}

// install makes the runner's folder, if it has none yet. The programs are hard links, which stay root's.
func (r *runner) install() error {
	if _, err := os.Stat(r.root); err == nil {
		return nil
	}
	if _, err := output(exec.Command("cp", "-al", built("runner"), r.root)); err != nil {
		return err
	}
	settings := fmt.Sprintf(`{"agentId": 1, "agentName": %q, "workFolder": "_work"}`, r.Name)
	err := os.WriteFile(filepath.Join(r.root, ".runner"), []byte(settings), 0o644)
	for _, name := range []string{".", "home", "tmp"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(r.root, name), 0o755))
		if r.NonRoot {
			err = errors.Join(err, os.Chown(filepath.Join(r.root, name), runnerUser, runnerUser))
		}
	}
	return err
}

func (p *Project) environment(r *runner) []string {
	// The system's python3 comes before any under a home folder, which another user or a container could not run.
	imagePath := p.programs() + ":/usr/bin:/bin"
	hostPath, socket := imagePath+":"+os.Getenv("PATH"), filepath.Join(r.root, "no-docker.sock")
	if r.Docker {
		hostPath, socket = built("docker", "bin")+":"+hostPath, built("docker", "docker.sock")
	}
	return append([]string{
		"PATH=" + hostPath, "LANG=C.UTF-8", "SHARED=" + p.Shared, "DOCKER_HOST=unix://" + socket,
		"HOME=" + filepath.Join(r.root, "home"), "TMPDIR=" + filepath.Join(r.root, "tmp"),
		"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "DOTNET_EnableDiagnostics=0", "DOTNET_TieredPGO=0",
		"_GITHUB_ACTION_DOWNLOAD_NO_BACKOFF=1",
		"OPENSSL_CONF=" + os.DevNull, // Node's own is in the cache of the user who installed it
		// For the Docker wrapper and the hook.
		"WORKERTEST_REGISTRY=" + p.services.url + "/registry", "WORKERTEST_IMAGE_PATH=" + imagePath,
		"WORKERTEST_MOUNTS=" + p.Shared + " " + p.programs() + " " + filepath.Dir(binaryIn(scratch())),
	}, r.Env...)
}

// lastTrace returns the end of the worker's own log.
func (r *runner) lastTrace() string {
	files, _ := filepath.Glob(filepath.Join(r.root, "_diag", "Worker_*.log")) // the pattern is well formed
	if len(files) == 0 {
		return ""
	}
	text, _ := os.ReadFile(files[len(files)-1])
	return string(text[max(len(text)-3000, 0):])
}
