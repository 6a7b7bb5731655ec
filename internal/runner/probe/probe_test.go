package probe

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/runner/proc"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/shards"
)

const secret = "hf_0123456789abcdef"

func mask(text string) string { return strings.ReplaceAll(text, secret, "***") }

// events writes lines that are given with commas between them, and spaces between their fields.
var events = strings.NewReplacer(", ", "\n", " ", "\t").Replace

func outcomes(file File) string {
	var words []string
	for _, c := range file.Cases {
		words = append(words, c.Name+":"+string(c.Outcome))
	}
	return strings.Join(words, " ")
}

var histories = map[string]string{
	"1 collected 0 a, 1 collected 0 b, 1 started 0 a":                          "a:interrupted b:not_started",
	"1 ended 0 a failed, 2 ended 0 a skipped, 3 ended 0 a passed":              "a:failed",
	"1 collected 0 a, 2 collected 0 a, 1 ended 0 a passed":                     "a:not_started",
	"1 collected 0 a, 1 collected 0 a, 1 ended 0 a passed":                     "a:not_started",
	"1 ended 0 a passed, 1 collected 0 a":                                      "a:not_started",
	"1 collected-shared 0 a, 1 ended 0 a passed, 2 collected-shared 0 a":       "a:passed",
	"1 started 0 a, 1 withdrawn 0 a, 1 collected 0 b, 1 withdrawn 0 b":         "",
	"1 started 0 a, 1 ended 0 a pas":                                           "a:failed",
	"1 started 0 a, 1 end, , 1 ended 7 b passed NaN, 1 ended 0 c passed 1e999": "a:interrupted c:passed",
	`1 ended 0 a\tb\\n passed`:                                                 "a\tb\\n:passed",
}

func TestEventsComeToOutcomes(t *testing.T) {
	for history, want := range histories {
		report, err := readEvents(strings.NewReader(events(history)), 1, mask)
		if err != nil {
			t.Fatal(err)
		}
		if got := outcomes(report.Files[0]); got != want {
			t.Errorf("%s: got %q, want %q", history, got, want)
		}
	}
}

func TestLongNamesAreCutAndStayApart(t *testing.T) {
	long := strings.Repeat("é", 1<<20)
	history := fmt.Sprintf("1 collected 0 %[1]sa selectable, 1 ended 0 %[1]sa failed, 1 ended 0 %[1]sb passed", long)
	report, err := readEvents(strings.NewReader(events(history)), 1, mask)
	if err != nil {
		t.Fatal(err)
	}
	cases := report.Files[0].Cases
	if len(cases) != 2 || cases[0].Name == cases[1].Name || len(cases[0].Name) > 2*maxNameSize || cases[0].Selectable {
		t.Errorf("got %.1000s", fmt.Sprint(cases))
	}
}

func FuzzReadEvents(f *testing.F) {
	for history := range histories {
		f.Add(events(history))
	}
	f.Fuzz(func(t *testing.T, text string) {
		report, err := readEvents(strings.NewReader("0\tended\t0\tbad\tfailed\n"+text), 2, mask)
		if err != nil {
			t.Fatal(err)
		}
		if first := report.Files[0].Cases[0]; first.Name != "bad" || first.Outcome != shards.OutcomeFailed {
			t.Errorf("a failure became %+v", first)
		}
		stored, err := json.Marshal(report)
		if err != nil || strings.Contains(string(stored), secret) {
			t.Errorf("stored as %s, %v", stored, err)
		}
		for _, c := range slices.Concat(report.Files[0].Cases, report.Files[1].Cases, report.Other.Cases) {
			if !slices.Contains(worstLast[1:], c.Outcome) || c.Seconds < 0 {
				t.Errorf("got the case %+v", c)
			}
		}
	})
}

// run runs the script t.py under root, and returns what the probe has seen.
func run(t testing.TB, python, root string) *Report {
	t.Helper()
	session, err := Start(root, []string{"t.py"})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	command := exec.Command(python, "t.py")
	command.Dir, command.Env = root, session.Env([]string{"PATH=" + os.Getenv("PATH")}, true)
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	report, err := session.Read(mask)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestSecretsAreMaskedInNamesTracebacksAndStacks(t *testing.T) {
	// The long messages are cut, each at another place in the secret.
	root := testenv.Tree(t, map[string]string{"t.py": `
import os, signal, unittest
secret = "` + secret + `"
class T(unittest.TestCase): pass
for n in range(19):
    setattr(T, f"test_{secret}_{n}", lambda self, n=n: self.fail("x" * n + f" {secret}" * 2000 + " " + "x" * n))
exec(f"def {secret}(): os.kill(os.getpid(), signal.SIGURG)\n{secret}()")
unittest.main()`})
	report := run(t, testenv.Program(t, "python3"), root)
	c := report.Files[0].Cases[0]
	if c.Name != "T.test_***_0" || c.Selectable || !strings.Contains(c.Error, "***") || !strings.Contains(report.Stack, "in ***") {
		t.Errorf("got the case %.300s, and the stack %s", fmt.Sprint(c), report.Stack)
	}
	if all := fmt.Sprint(report); strings.Contains(all, secret[:4]) || strings.Contains(all, secret[len(secret)-4:]) {
		t.Error("a part of the secret is in the report")
	}
}

func TestNothingIsLeftInTheTemporaryFolder(t *testing.T) {
	const passes = "import os, shutil\ndef test_a(): pass\ntest_a()\n"
	python := testenv.Program(t, "python3")
	for _, script := range []string{passes, passes + "os.kill(os.getpid(), 9)", passes + "shutil.rmtree(os.environ['SHARDLINE_PROBE'])\ntest_a()"} {
		root := testenv.Tree(t, map[string]string{"t.py": script})
		t.Chdir(t.TempDir())
		t.Setenv("TMPDIR", ".")
		got := outcomes(run(t, python, root).Files[0])
		if left, _ := filepath.Glob("*"); got != "test_a:passed" || len(left) > 0 {
			t.Errorf("%q gave %q, and left %q", script, got, left)
		}
	}
}

func TestEnvKeepsThePathAndDropsAnOuterProbe(t *testing.T) {
	session, err := Start(t.TempDir(), []string{"t.py"})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	env := session.Env([]string{"PYTHONPATH=lib", "SHARDLINE_PROBE_IN_CASE=1"}, false)
	path, _ := proc.LookupEnv(env, "PYTHONPATH")
	if _, inCase := proc.LookupEnv(env, "SHARDLINE_PROBE_IN_CASE"); inCase || !strings.HasSuffix(path, "python:lib") {
		t.Errorf("got %q", env)
	}
}

// BenchmarkSession is what the probe costs the runner for each file.
func BenchmarkSession(b *testing.B) {
	root := b.TempDir()
	for b.Loop() {
		session, err := Start(root, []string{"t.py"})
		if err != nil {
			b.Fatal(err)
		}
		if _, err := session.Read(mask); err != nil {
			b.Fatal(err)
		}
		session.Close()
	}
}

func BenchmarkRead10000Cases(b *testing.B) {
	var text strings.Builder
	for n := range 10_000 {
		text.WriteString(events(fmt.Sprintf("1 collected 0 t%[1]d, 1 started 0 t%[1]d, 1 ended 0 t%[1]d passed 0.1, ", n)))
	}
	for b.Loop() {
		if _, err := readEvents(strings.NewReader(text.String()), 1, mask); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkProcess reports the CPU time that the probe adds to a Python process, in a fresh folder as in real use.
// It compares the fastest runs, since other work on the machine only ever adds time.
func BenchmarkProcess(b *testing.B) {
	const unit = "import unittest\nclass T(unittest.TestCase):\n  def test_a(self): pass\n"
	const many = "for n in range(10000): "
	const pytest = "import pytest\nif __name__ == '__main__': exit(pytest.main([__file__, '-q']))\n"
	for _, script := range []struct{ name, source string }{
		{"plain", "pass"},
		{"direct", "def test_a(): pass\ntest_a()"},
		{"unittest", unit + "unittest.main()"},
		{"pytest", pytest + "def test_a(): pass"},
		{"direct-10000", "def test_a(): pass\n" + many + "test_a()"},
		{"unittest-10000", unit + many + "setattr(T, f'test_{n}', T.test_a)\nunittest.main()"},
		{"pytest-10000", pytest + "@pytest.mark.parametrize('n', range(10000))\ndef test_a(n): pass"},
	} {
		b.Run(script.name, func(b *testing.B) {
			root := testenv.Tree(b, map[string]string{"t.py": script.source})
			var with, without []float64
			for b.Loop() {
				session, err := Start(root, []string{"t.py"})
				if err != nil {
					b.Fatal(err)
				}
				without = append(without, cpuMilliseconds(b, root, os.Environ()))
				with = append(with, cpuMilliseconds(b, root, session.Env(os.Environ(), strings.HasPrefix(script.name, "direct"))))
				session.Close()
			}
			b.ReportMetric(slices.Min(without), "ms-without")
			b.ReportMetric(slices.Min(with)-slices.Min(without), "ms-added")
		})
	}
}

func cpuMilliseconds(b *testing.B, root string, env []string) float64 {
	b.Helper()
	command := exec.Command(testenv.Program(b, "python3"), "t.py")
	command.Dir, command.Env = root, env
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds() * 1000
}
