package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/runner/proc"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/shards"
)

// asShardline makes the test binary act as the program, for tests that signal a real process.
const asShardline = "--be-shardline"

func TestMain(m *testing.M) {
	proc.Supervise()
	if len(os.Args) > 1 && os.Args[1] == asShardline {
		os.Exit(Main(os.Args[2:], os.Environ(), os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// checkout is a scratch project, and the environment that commands see in it.
type checkout struct {
	t    testing.TB
	root string
	env  []string
}

// onePool is the least configuration: every suite, on one CPU pool.
const onePool = `
tests: {include: ["t/**/*.py"]}
pools:
  cpu: {backend: cpu, suites: ["*"], runs-on: [ubuntu-latest]}
pipelines:
  pr: {suites: ["*"]}
`

func newCheckout(t testing.TB, config string, files map[string]string) *checkout {
	c := &checkout{t: t, root: testenv.Tree(t, files)}
	c.write(map[string]string{
		".github/shardline.yml": config,
		"lib/ci.py":             "def register_cpu_ci(*a, **k): pass\nregister_cuda_ci = register_npu_ci = register_cpu_ci\n",
	})
	c.env = []string{"PATH=" + pythonDir() + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "PYTHONPATH=" + c.path("lib"), "PYTHONDONTWRITEBYTECODE=1"}
	return c
}

// pythonDir finds the interpreter behind python3, since a version manager's shim takes longer than most tests.
var pythonDir = sync.OnceValue(func() string {
	out, _ := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	return filepath.Dir(strings.TrimSpace(string(out)))
})

// script returns a test file that notes in the file "ran" that it was started, and then runs body.
// In body, TRY counts the starts of this file from 1.
func script(registration, body string) string {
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

// cpuScript is a script in the CPU suite "s".
func cpuScript(estTime float64, body string) string {
	return script(fmt.Sprintf(`register_cpu_ci(%v, "s")`, estTime), body)
}

func (c *checkout) path(name string) string { return filepath.Join(c.root, name) }

func (c *checkout) write(files map[string]string) { testenv.Write(c.t, c.root, files) }

func (c *checkout) read(name string) string {
	data, _ := os.ReadFile(c.path(name))
	return string(data)
}

// wantRan checks which scripts have been started so far, in order.
func (c *checkout) wantRan(names string) {
	c.t.Helper()
	if got := strings.Join(strings.Fields(c.read("ran")), " "); got != names {
		c.t.Errorf("ran %q, want %q", got, names)
	}
}

type output struct {
	t              testing.TB
	stdout, stderr string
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

// shardline runs a command in the checkout, and insists on its exit status.
func (c *checkout) shardline(status int, args ...string) output {
	c.t.Helper()
	var stdout, stderr lockedBuffer
	got := Main(slices.Concat([]string{"-C", c.root}, args), c.env, strings.NewReader(""), &stdout, &stderr)
	out := output{c.t, stdout.b.String(), stderr.b.String()}
	if got != status {
		c.t.Fatalf("shardline %s: status %d, want %d\n%s%s", strings.Join(args, " "), got, status, out.stdout, out.stderr)
	}
	return out
}

// process returns the command as a process of its own.
func (c *checkout) process(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		c.t.Fatal(err)
	}
	cmd := exec.Command(self, slices.Concat([]string{asShardline, "-C", c.root}, args)...)
	cmd.Env = c.env
	return cmd
}

// says checks that the output has the texts, in that order.
func (o output) says(texts ...string) output {
	o.t.Helper()
	rest := o.stdout + o.stderr
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			o.t.Fatalf("no %q in its place in:\n%s%s", text, o.stdout, o.stderr)
		}
	}
	return o
}

func (o output) omits(text string) output {
	o.t.Helper()
	if strings.Contains(o.stdout+o.stderr, text) {
		o.t.Errorf("unwanted %q in:\n%s%s", text, o.stdout, o.stderr)
	}
	return o
}

func (o output) decode(into any) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), into); err != nil {
		o.t.Fatalf("%v in:\n%s", err, o.stdout)
	}
}

// plan makes a plan and stores it for run and verdict.
func (c *checkout) plan(args ...string) *shards.Plan {
	c.t.Helper()
	out := c.shardline(0, append([]string{"plan", "--json"}, args...)...)
	c.write(map[string]string{"plan.json": out.stdout})
	var plan shards.Plan
	out.decode(&plan)
	return &plan
}

// onPlan returns the arguments of run or verdict for the stored plan.
func (c *checkout) onPlan(command string, args ...string) []string {
	return append([]string{command, "--plan", c.path("plan.json"), "--results", c.path("results")}, args...)
}

func (c *checkout) run(status int, shard string, args ...string) output {
	c.t.Helper()
	return c.shardline(status, c.onPlan("run", append(args, "--shard", shard)...)...)
}

// wantVerdict checks the verdict's exit status, and each test's status by the stem of its file.
func (c *checkout) wantVerdict(status int, want map[string]shards.Status) *shards.Verdict {
	c.t.Helper()
	var verdict shards.Verdict
	c.shardline(status, c.onPlan("verdict", "--json")...).decode(&verdict)
	got := map[string]shards.Status{}
	for _, result := range verdict.Tests {
		got[strings.TrimSuffix(filepath.Base(result.File), ".py")] = result.Status
	}
	if diff := cmp.Diff(want, got); diff != "" || verdict.Green() != (status == 0) {
		c.t.Errorf("conclusion %s; statuses (-want +got):\n%s", verdict.Conclusion, diff)
	}
	return &verdict
}

type statuses = map[string]shards.Status
