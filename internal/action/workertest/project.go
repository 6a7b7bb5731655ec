package workertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/testenv"
)

// Files maps paths to contents.
type Files = map[string]string

// PinnedAction is where a project gets the Action, unless it keeps a copy.
const PinnedAction = "acme/shardline@0123456789abcdef0123456789abcdef01234567"

// Project is the demo as a git repository with its workflows, the stand-in GitHub that knows it, and its runners.
// Change its fields only while nothing runs.
type Project struct {
	Hub *githubtest.Server
	// Root is the repository, with the default branch checked out.
	Root string
	// Action is the folder that is served as PinnedAction.
	Action string
	// Shared is a folder that every job and test finds in $SHARED, also in a container or a pod.
	Shared string
	// Secrets and Vars are the repository's. A fork's pull request gets no secrets.
	Secrets, Vars map[string]string
	// Minute is how long a minute lasts, in a job's time limit and in the five that a cancelled job has left.
	Minute time.Duration

	t        testing.TB
	dir      string
	parser   *parser
	services *services
	runners  runners
	groups   groups

	ctx     context.Context // ends with the test, or when the harness itself fails
	abandon context.CancelFunc
	notices chan githubtest.Notice
	busy    atomic.Int64 // notices not yet handled, and attempts not yet ended

	mu       sync.Mutex
	only     []string
	attempts []*attempt
	faults   []*Fault
}

// NewProject copies the demo, lets each of adapt change it, runs init and commits. That commit starts no run.
// The user "maintainer" has write access.
func NewProject(t testing.TB, adapt ...func(*Project)) *Project {
	t.Helper()
	binary := Binary(t)
	testenv.Program(t, "/usr/bin/python3")
	parser, err := setUp()
	must(t, err)
	dir, err := os.MkdirTemp(scratch(), "p")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) }) // Main tries again
	p := &Project{
		Hub: githubtest.New(t), Root: filepath.Join(dir, "demo"), Action: filepath.Join(dir, "action"),
		Shared: filepath.Join(dir, "shared"), Secrets: map[string]string{}, Vars: map[string]string{},
		Minute: time.Minute, t: t, dir: dir, parser: parser, notices: make(chan githubtest.Notice, 1000),
	}
	must(t, os.Chmod(dir, 0o755))
	must(t, os.Mkdir(p.programs(), 0o755))
	must(t, os.Mkdir(p.Shared, 0o777))
	must(t, os.Chmod(p.Shared, 0o777)) // whatever the umask
	p.services = startServices(p)
	p.listen()
	p.Hub.SetAccess("maintainer", "write")

	CopyAction(t, p.Action)
	must(t, os.CopyFS(p.Root, os.DirFS(filepath.Join(testenv.Root(), "examples", "demo"))))
	settings := fmt.Sprintf("\nworkflows:\n  action: %s\n  binary: %s\n", PinnedAction, binary)
	p.Write(Files{config.DefaultPath: p.Read(config.DefaultPath) + settings})
	for _, change := range adapt {
		change(p)
	}
	_, err = output(exec.Command(binary, "-C", p.Root, "init"))
	must(t, err)
	p.commit(githubtest.DefaultBranch, "Start")
	return p
}

// OneShardEach keeps a run of the demo short: one wave, and one shard for each of its three pools.
func OneShardEach(p *Project) {
	p.Configure(`    first: ["smoke-test-*"]`+"\n", "")
	for range 3 {
		p.Configure("max-runners: 2", "max-runners: 1")
	}
}

// OnlyNPU keeps it shorter still: the pipeline pr has one shard, "wave 1: npu-1".
func OnlyNPU(p *Project) {
	OneShardEach(p)
	p.Configure(`["smoke-test-*", "base-test-*"]`, `["smoke-test-1-npu", "base-test-1-npu"]`)
}

// NPUTest returns a test file of the pool npu that runs a piece of Python, with os, sys and time imported.
func NPUTest(body string) string {
	return "import os, sys, time\nfrom tinyllm.ci import register_npu_ci\n" +
		"register_npu_ci(est_time=1, suite='base-test-1-npu')\n" +
		"import unittest\nclass Test(unittest.TestCase):\n    def test(self):\n        " +
		strings.ReplaceAll(body, "\n", "\n        ") + "\nif __name__ == '__main__':\n    unittest.main()\n"
}

// CopyAction puts the Action, without the Go code, into dir.
func CopyAction(t testing.TB, dir string) {
	t.Helper()
	for _, pattern := range []string{"action.yml", "*/action.yml", "scripts/*", "go.mod"} {
		paths, err := filepath.Glob(filepath.Join(testenv.Root(), pattern))
		must(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must(t, err)
			testenv.Write(t, dir, Files{strings.TrimPrefix(path, testenv.Root()): string(text)})
		}
	}
}

// Read returns a file of the repository.
func (p *Project) Read(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.Root, name))
	must(p.t, err)
	return string(text)
}

// Write puts files into the repository, uncommitted.
func (p *Project) Write(files Files) { testenv.Write(p.t, p.Root, files) }

// Configure replaces the first occurrence of a piece of the configuration.
func (p *Project) Configure(old, replacement string) {
	p.t.Helper()
	text := p.Read(config.DefaultPath)
	if !strings.Contains(text, old) {
		p.t.Fatalf("the configuration has no %q", old)
	}
	p.Write(Files{config.DefaultPath: strings.Replace(text, old, replacement, 1)})
}

// SetWorkflows adds lines, each indented by two spaces, under the configuration's key workflows.
func (p *Project) SetWorkflows(lines string) { p.Configure("workflows:\n", "workflows:\n"+lines+"\n") }

// AddPrograms puts scripts first on the PATH of every job, also in a container or a pod.
func (p *Project) AddPrograms(scripts Files) { testenv.Write(p.t, p.programs(), scripts) }

func (p *Project) programs() string { return filepath.Join(p.dir, "bin") }

// ReadShared returns a file in Shared, or "" if there is none.
func (p *Project) ReadShared(name string) string {
	text, _ := os.ReadFile(filepath.Join(p.Shared, name))
	return string(text)
}

// ok ends the test if the harness itself has failed. Unlike must, it may be called from any goroutine.
func (p *Project) ok(err error) bool {
	if err != nil && p.ctx.Err() == nil {
		p.t.Errorf("workertest: %v", err)
		p.abandon()
	}
	return err == nil
}
