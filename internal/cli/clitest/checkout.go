// Package clitest runs shardline's commands and the Action's steps in scratch projects.
package clitest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/runner/proc"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/shards"
)

// asShardline makes the test binary act as the program, for tests that signal a real process.
const asShardline = "--be-shardline"

// program is cli.Main. This package cannot import it, because the tests of cli import this one.
var program func(args, env []string, stdin io.Reader, stdout, stderr io.Writer) int

// RunTests is the body of a TestMain. It takes cli.Main.
func RunTests(m *testing.M, main func([]string, []string, io.Reader, io.Writer, io.Writer) int) {
	program = main
	proc.Supervise()
	if len(os.Args) > 1 && os.Args[1] == asShardline {
		os.Exit(program(os.Args[2:], os.Environ(), os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// Checkout is a scratch project, and the environment that commands see in it.
type Checkout struct {
	T    testing.TB
	Root string
	Env  []string
}

// OnePool is the least configuration: every suite, on one CPU pool.
const OnePool = `
tests: {include: ["t/**/*.py"]}
pools:
  cpu: {backend: cpu, suites: ["*"], runs-on: [ubuntu-latest]}
pipelines:
  pr: {suites: ["*"]}
`

func New(t testing.TB, config string, files map[string]string) *Checkout {
	c := &Checkout{T: t, Root: testenv.Tree(t, files)}
	c.Write(map[string]string{
		".github/shardline.yml": config,
		"lib/ci.py":             "def register_cpu_ci(*a, **k): pass\nregister_cuda_ci = register_npu_ci = register_cpu_ci\n",
	})
	c.Env = []string{"PATH=" + PythonDir() + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "PYTHONPATH=" + c.Path("lib"), "PYTHONDONTWRITEBYTECODE=1"}
	return c
}

// PythonDir finds the interpreter behind python3, since a version manager's shim takes longer than most tests.
var PythonDir = sync.OnceValue(func() string {
	out, _ := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	return filepath.Dir(strings.TrimSpace(string(out)))
})

// Script returns a test file that notes in the file "ran" that it was started, and then runs body.
// In body, TRY counts the starts of this file from 1.
func Script(registration, body string) string {
	return fmt.Sprintf(`import os, sys, time, unittest
from ci import *
%s
if __name__ == "__main__":
    NAME = os.path.basename(__file__)[:-3]
    with open("ran", "a") as f: f.write(NAME + "\n")
    TRY = open("ran").read().split().count(NAME)
    %s
`, registration, strings.ReplaceAll(body, "\n", "\n    "))
}

// CPUScript is a script in the CPU suite "s".
func CPUScript(estTime float64, body string) string {
	return Script(fmt.Sprintf(`register_cpu_ci(%v, "s")`, estTime), body)
}

func (c *Checkout) Path(name string) string { return filepath.Join(c.Root, name) }

func (c *Checkout) Write(files map[string]string) { testenv.Write(c.T, c.Root, files) }

func (c *Checkout) Read(name string) string {
	data, _ := os.ReadFile(c.Path(name))
	return string(data)
}

// WantRan checks which scripts have been started so far, in order.
func (c *Checkout) WantRan(names string) {
	c.T.Helper()
	if got := strings.Join(strings.Fields(c.Read("ran")), " "); got != names {
		c.T.Errorf("ran %q, want %q", got, names)
	}
}

type lockedBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.Write(p)
}

// Shardline runs a command in the checkout, and insists on its exit status.
func (c *Checkout) Shardline(status int, args ...string) Output {
	c.T.Helper()
	var stdout, stderr lockedBuffer
	got := program(slices.Concat([]string{"-C", c.Root}, args), c.Env, strings.NewReader(""), &stdout, &stderr)
	out := Output{c.T, stdout.b.String(), stderr.b.String()}
	if got != status {
		c.T.Fatalf("shardline %s: status %d, want %d\n%s%s", strings.Join(args, " "), got, status, out.Stdout, out.Stderr)
	}
	return out
}

// Process returns the command as a process of its own.
func (c *Checkout) Process(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		c.T.Fatal(err)
	}
	cmd := exec.Command(self, slices.Concat([]string{asShardline, "-C", c.Root}, args)...)
	cmd.Env = c.Env
	return cmd
}

// Plan makes a plan and stores it for run and verdict.
func (c *Checkout) Plan(args ...string) *shards.Plan {
	c.T.Helper()
	out := c.Shardline(0, append([]string{"plan", "--json"}, args...)...)
	c.Write(map[string]string{"plan.json": out.Stdout})
	var plan shards.Plan
	out.Decode(&plan)
	return &plan
}

// OnPlan returns the arguments of run or verdict for the stored plan.
func (c *Checkout) OnPlan(command string, args ...string) []string {
	return append([]string{command, "--plan", c.Path("plan.json"), "--results", c.Path("results")}, args...)
}

func (c *Checkout) Run(status int, shard string, args ...string) Output {
	c.T.Helper()
	return c.Shardline(status, c.OnPlan("run", append(args, "--shard", shard)...)...)
}

// WantVerdict checks the verdict's exit status, and each test's status by the stem of its file.
func (c *Checkout) WantVerdict(status int, want map[string]shards.Status) *shards.Verdict {
	c.T.Helper()
	var verdict shards.Verdict
	c.Shardline(status, c.OnPlan("verdict", "--json")...).Decode(&verdict)
	got := map[string]shards.Status{}
	for _, result := range verdict.Tests {
		got[strings.TrimSuffix(filepath.Base(result.File), ".py")] = result.Status
	}
	if diff := cmp.Diff(want, got); diff != "" || verdict.Green() != (status == 0) {
		c.T.Errorf("conclusion %s; statuses (-want +got):\n%s", verdict.Conclusion, diff)
	}
	return &verdict
}

type Statuses = map[string]shards.Status

// WithoutConfig removes the configuration.
func (c *Checkout) WithoutConfig() *Checkout {
	if err := os.Remove(c.Path(config.DefaultPath)); err != nil {
		c.T.Fatal(err)
	}
	return c
}
