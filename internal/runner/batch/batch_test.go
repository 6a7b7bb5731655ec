package batch

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/shards"
)

func runPytest(t *testing.T, files map[string]string, targets ...string) map[string]Result {
	t.Helper()
	root := testenv.Tree(t, files)
	path := filepath.Join(t.TempDir(), "report.xml")
	cmd := exec.Command(testenv.Program(t, "pytest"), append(append([]string{"-x"}, targets...), Options(root, path)...)...)
	cmd.Dir = root
	output, _ := cmd.CombinedOutput()
	t.Logf("%s", output)
	report, _ := os.ReadFile(path)
	return Results(report, cmd.ProcessState.ExitCode(), targets)
}

func TestEachTargetGetsItsOwnResult(t *testing.T) {
	const fails = "class TestB:\n  def test_no(self): assert 1 == 2\ndef test_yes(): pass\n"
	results := runPytest(t, map[string]string{
		"t/pytest.ini":        "[pytest]\n",
		"t/test_a.py":         fails,
		"t/test_a/test_in.py": "def test_yes(): pass",
		"t/base.py":           "class Base:\n  def test_inherited(self): pass",
		"t/test_中 文.py":       "from base import Base\nclass TestChild(Base): pass",
		"t/test_broken.py":    "import no_such_module",
		"t/test_empty.py":     "",
		"t/test_fixture.py":   "def test_needs(nothing): pass",
		"t/test_skips.py":     "import pytest\npytest.importorskip('no_such_module')",
		"t/test_xfail.py":     "import pytest\n@pytest.mark.xfail\ndef test_no(): assert False",
		"t/test_cases.py":     fails + "import pytest\n@pytest.mark.parametrize('p', ['a.b/c'])\ndef test_yes_too(p): pass",
	}, "t/test_a.py", "t/test_a/test_in.py", "t/test_中 文.py", "t/test_broken.py", "t/test_empty.py", "t/test_fixture.py",
		"t/test_skips.py", "t/test_xfail.py", "t/test_cases.py::TestB", "t/test_cases.py::test_yes", "t/test_cases.py::test_yes_too")
	got := map[string]shards.Outcome{}
	for target, result := range results {
		got[target] = result.Outcome
	}
	want := map[string]shards.Outcome{
		"t/test_a.py": "failed", "t/test_a/test_in.py": "passed", "t/test_中 文.py": "passed", "t/test_skips.py": "skipped", "t/test_xfail.py": "passed",
		"t/test_cases.py::TestB": "failed", "t/test_cases.py::test_yes": "passed", "t/test_cases.py::test_yes_too": "passed",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if output := results["t/test_a.py"].Output; !strings.HasSuffix(output, "FAILED t/test_a.py::TestB::test_no - assert 1 == 2\n") {
		t.Errorf("the failure's output is:\n%s", output)
	}
}

func TestACallThatBreaksOffProvesNothing(t *testing.T) {
	for _, stop := range []string{"os._exit(0)", "pytest.exit('stop', 0)", "raise KeyboardInterrupt"} {
		source := fmt.Sprintf("import os, pytest\ndef test_yes(): pass\ndef test_stop(): %s\ndef test_no(): assert False", stop)
		if results := runPytest(t, map[string]string{"test_a.py": source}, "test_a.py"); results != nil {
			t.Errorf("%s: got %v", stop, results)
		}
	}
}

func TestUnsoundReports(t *testing.T) {
	const report = `<testsuites><testsuite><testcase classname="a.b.test_c" name="test_yes"/></testsuite></testsuites>`
	if len(Results([]byte(report), 0, []string{"a/b/test_c.py"})) != 1 {
		t.Fatal("the sound report gives no result")
	}
	for name, results := range map[string]map[string]Result{
		"status 1 with no failure": Results([]byte(report), 1, []string{"a/b/test_c.py"}),
		"cut short":                Results([]byte(report[:len(report)-5]), 0, []string{"a/b/test_c.py"}),
		"another file's case":      Results([]byte(report), 0, []string{"a/b/test.py"}),
		"one name for two files":   Results([]byte(report), 0, []string{"a/b/test_c.py", "a.b/test_c.py"}),
	} {
		if results != nil {
			t.Errorf("%s: got %v", name, results)
		}
	}
}
