package registry_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/project/registry"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/shards"
)

const (
	registered = "register_cpu_ci(1, 's')\n"
	guard      = "if __name__ == '__main__':\n"
	mainBlock  = guard + "    unittest.main()\n"
)

var everything = registry.FileSet{Include: []string{"**/*.py"}, ExtraKeywords: []string{"labels"}}

func inMemory(files map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func scanText(t testing.TB, text string) *registry.Tree {
	t.Helper()
	tree, err := registry.Scan(inMemory(map[string]string{"t.py": text}), everything)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// wantProblems checks that there is one problem for each fragment, which it holds.
func wantProblems(t *testing.T, source string, got []shards.Problem, fragments ...string) {
	t.Helper()
	if !slices.EqualFunc(got, fragments, func(p shards.Problem, fragment string) bool {
		return strings.Contains(p.String(), fragment) && strings.Contains(p.Message, "; ")
	}) {
		t.Errorf("%s\ngot  %q\nwant %q, each with a fix", source, got, fragments)
	}
}

func TestRegistrations(t *testing.T) {
	tree := scanText(t, `"""register_amd_ci(1, "in a string")"""
from ci import register_cuda_ci  # register_amd_ci(1, "in a comment")
register_cuda_ci(est_time=1_2e1, stage="base" '-b', runner_config=("1-gpu"), labels=[f(x=1) for x in y])
x = 1; (register_npu_ci(0, "n", True, "")); register_npu_ci(.5, "", disabled=None)
def register_cpu_ci(*args): pass
register_hooks_for_ci()
`+mainBlock)
	id := func(backend, suite string) shards.TestID {
		return shards.TestID{File: "t.py", Backend: backend, Suite: suite}
	}
	want := &registry.Tree{Files: []string{"t.py"}, Tests: []shards.Test{
		{TestID: id("cuda", "base-b-test-1-gpu"), Stage: "base-b", RunnerConfig: "1-gpu", EstTime: 120, Line: 3},
		{TestID: id("npu", "n"), Nightly: true, Disabled: new(""), Line: 4},
		{TestID: id("npu", ""), EstTime: 0.5, Line: 4},
	}}
	if diff := cmp.Diff(want, tree); diff != "" {
		t.Error(diff)
	}
}

func TestBadRegistrationIsReportedAndSparesTheGoodOne(t *testing.T) {
	for call, want := range map[string]string{
		`register_npu_ci(suite="a")`:                        "2: error: est_time is missing",
		`register_npu_ci(1)`:                                "suite is missing",
		`register_npu_ci(1, None)`:                          "suite is missing",
		`register_npu_ci(1, stage="a")`:                     "suite is missing",
		`register_npu_ci(1, "a", runner_config="b")`:        "suite is given together",
		`register_npu_ci(-1, "a")`:                          "est_time is negative",
		`register_npu_ci(1e999, "a")`:                       "est_time cannot be 1e999",
		`register_npu_ci(604801, "a")`:                      "est_time cannot be 604801",
		`register_npu_ci(float("nan"), "a")`:                "est_time is not a literal",
		`register_npu_ci(5 * 60, "a")`:                      "est_time is not a literal",
		`register_npu_ci(True, "a")`:                        "est_time cannot be True",
		`register_npu_ci("1", "a")`:                         `est_time cannot be "1"`,
		`register_npu_ci(010, "a")`:                         "no leading zero",
		`register_npu_ci(1, 2)`:                             "suite cannot be 2",
		`register_npu_ci(1, f"a")`:                          "remove the prefix f",
		`register_npu_ci(1, b"a")`:                          "remove the prefix b",
		`register_npu_ci(1, "a", nightly=1)`:                "nightly cannot be 1",
		`register_npu_ci(1, "a", nightly=NIGHTLY)`:          "nightly is not a literal",
		`register_npu_ci(1, "a", disabled=False)`:           "disabled cannot be False",
		"register_npu_ci(1, 'a',\n\n disabled=why())":       "4: error: disabled is not a literal",
		`register_npu_ci(1, sutie="a")`:                     `did you mean "suite"?`,
		`register_npu_ci(1, "a", zzz=1)`:                    "tests.extra-keywords",
		`register_npu_ci(1, "a", est_time=2)`:               "est_time is given twice",
		`register_npu_ci(1, "a", False, None, "b")`:         "go by position",
		`register_npu_ci(est_time=1, "a")`:                  "follows a keyword",
		`register_npu_ci(*a)`:                               "unpacked",
		`register_npu_ci(1, "a", **k)`:                      "unpacked",
		`register_npu_ci(1,, "a")`:                          "comma has no argument",
		`register_npu_ci(1, suite=)`:                        "has no value",
		`register_npu_ci(1, "a", labels=1 nightly=True)`:    "comma is missing",
		`register_cpu_ci(2, "s", nightly=True)`:             "on line 1",
		"if x:\n\tregister_npu_ci(1, 'a')":                  "3: error: register_npu_ci() is indented",
		"if x: register_npu_ci(1, 'a')":                     "inside a block",
		"def f():\n  y = [\nregister_npu_ci(1, 'a')]":       "4: error: register_npu_ci() is indented",
		`x = register_npu_ci(1, "a")`:                       "is assigned",
		`x and register_npu_ci(1, "a")`:                     "part of an expression",
		`print(register_npu_ci(1, "a"))`:                    "part of an expression",
		"@register_npu_ci(1, 'a')\nclass A: pass":           "part of an expression",
		`ci.register_npu_ci(1, "a")`:                        "as an attribute",
		`from ci import register_npu_ci as npu`:             "imported as npu",
		`register_cdua_ci(1, "a")`:                          "error: register_cdua_ci() is misspelt, and registers nothing; did you mean register_cuda_ci()?",
		`register_NPU_ci(1, "a")`:                           "did you mean register_npu_ci()?",
		`register_gpu_ci(1, "a")`:                           "is misspelt",
		`regsiter_npu_ci(1, "a")`:                           "did you mean register_npu_ci()?",
		`register_cuda(1, "a")`:                             "did you mean register_cuda_ci()?",
		`my_wrapper(est_time=1)`:                            "warning: my_wrapper() takes an est_time",
		`register_npu_ci(1, "a"`:                            "2: error: '(' is never closed",
		`register_npu_ci(1, "a)`:                            "2: error: this string is never closed",
		`register_npu_ci(1, "a", disabled="\N{NO SUCH}")`:   "Unicode name",
		`register_npu_ci(1, "a", disabled="C:\Users\test")`: "hexadecimal digits",
	} {
		tree := scanText(t, registered+call+"\n"+mainBlock)
		wantProblems(t, call, tree.Problems, want)
		if len(tree.Tests) != 1 || tree.Tests[0].Line != 1 || slices.ContainsFunc(tree.Problems, func(p shards.Problem) bool { return p.EntryPoint }) {
			t.Errorf("%s: got %+v", call, tree)
		}
	}
}

func TestNewBackendIsReadWithAWarning(t *testing.T) {
	for _, backend := range []string{"tpu", "gaudi"} {
		tree := scanText(t, "register_"+backend+"_ci(1, 's')\n"+mainBlock)
		wantProblems(t, backend, tree.Problems, "warning")
		if len(tree.Tests) != 1 || tree.Tests[0].Backend != backend {
			t.Errorf("got %+v", tree.Tests)
		}
	}
}

func TestAllProblemsComeAtOnce(t *testing.T) {
	tree := scanText(t, "\nregister_cpu_ci(\n-1,\nnightly=x,\nbogus=1)\n")
	wantProblems(t, "", tree.Problems, "1: error: no __main__", "3: error: est_time", "4: error: nightly", "5: error: unknown")
	for _, source := range []string{"", "# " + registered + mainBlock} {
		wantProblems(t, source, scanText(t, source).Problems, "1: error: no registration")
	}
}

func TestGlobs(t *testing.T) {
	files := map[string]string{}
	for _, name := range []string{"a.py", "t/a.py", "t/a.txt", "t/a/b.py", "t/a-b/测 试.py", "t/conftest.py", "t/.#a.py", "t/.venv/a.py", "t/old/a.py",
		"u/v/a.py", "u/v/w/a.py", ".ci/a.py", "x/y/a.py"} {
		files[name] = registered + mainBlock
	}
	source := registry.FileSet{Include: []string{"./t/**/*.py", "t/a.py", "u/*/*.py", ".ci/*.py", "{x/y,z}/a.py"}, Exclude: []string{"**/conftest.py", "t/old/**"}}
	tree, err := registry.Scan(inMemory(files), source)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{".ci/a.py", "t/a-b/测 试.py", "t/a.py", "t/a/b.py", "u/v/a.py", "x/y/a.py"}
	if diff := cmp.Diff(want, tree.Files); diff != "" {
		t.Error(diff)
	}
	for name := range files {
		if got := source.Matches("./" + name); got != slices.Contains(want, name) {
			t.Errorf("Matches(%q) = %v", name, got)
		}
	}
	for _, glob := range []string{"[", "../*.py", "/t/*.py"} {
		if _, err := registry.Scan(inMemory(files), registry.FileSet{Include: []string{glob}}); err == nil {
			t.Errorf("%q was accepted", glob)
		}
	}
}

func TestOddFilesAreProblemsOfTheirOwn(t *testing.T) {
	root := testenv.Tree(t, map[string]string{
		"real/good.py": registered + mainBlock,
		"t/huge.py":    registered + strings.Repeat("#", 4<<20),
		"t/utf16.py":   "\xff\xfer\x00",
	})
	for link, target := range map[string]string{"t/broken.py": "gone", "t/self.py": "self.py", "t/up": ".", "t/dir": "../real", "t/link.py": "../real/good.py", "t/other": "gone"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	if err := syscall.Mkfifo(filepath.Join(root, "t/pipe.py"), 0o600); err != nil {
		t.Fatal(err)
	}
	tree, err := registry.Scan(registry.Dir(root), registry.FileSet{Include: []string{"t/**/*.py"}})
	if err != nil {
		t.Fatal(err)
	}
	wantProblems(t, "", tree.Problems, "t/broken.py: error: cannot be read", "t/huge.py: error: cannot be read: larger than the limit of 4.0 MiB",
		"t/self.py: error: cannot be read", "t/up: warning", "t/utf16.py:1: error")
	if len(tree.Tests) != 2 || tree.Tests[0].File != "t/dir/good.py" || tree.Tests[1].File != "t/link.py" {
		t.Errorf("got %+v", tree.Tests)
	}
}

func TestSGLangRegistrations(t *testing.T) {
	table, err := os.ReadFile(testenv.Shared(t, "data/sglang/registrations.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	files := map[string]string{}
	for _, row := range want {
		c := strings.Split(row, "\t")
		arguments := fmt.Sprintf("suite=%q", c[2])
		if c[3] != "" {
			arguments = fmt.Sprintf("stage=%q, runner_config=%q", c[3], c[4])
		}
		arguments += map[string]string{"true": ", nightly=True"}[c[6]] + map[string]string{"true": ", disabled='x'"}[c[7]]
		files[c[0]] += fmt.Sprintf("register_%s_ci(%s, %s)\n", c[1], c[5], arguments)
	}
	for name := range files {
		files[name] += mainBlock
	}
	tree, err := registry.Scan(registry.Dir(testenv.Tree(t, files)), everything)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range tree.Tests {
		got = append(got, fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%v\t%v\t%v", r.File, r.Backend, r.Suite, r.Stage, r.RunnerConfig, r.EstTime, r.Nightly, r.Disabled != nil))
	}
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	wantProblems(t, "", tree.Problems)
}

// BenchmarkScan reads a made-up tree of the size of SGLang's: 1,600 files and 18 MB.
func BenchmarkScan(b *testing.B) {
	text := "import unittest\nfrom ci import register_cpu_ci\n" + registered + "class TestA(unittest.TestCase):\n"
	for i := range 46 {
		text += fmt.Sprintf(`    def test_case_%d(self):
        """Checks one thing."""
        result = self.client.generate(prompts[0], {"max_new_tokens": 32})  # greedy
        self.assertGreater(
            result["score"], 0.6, f"got {result}"
        )

`, i)
	}
	files := map[string]string{}
	for i := range 1600 {
		files[fmt.Sprintf("test/%d/test_%d.py", i%200, i)] = text + mainBlock
	}
	fsys := registry.Dir(testenv.Tree(b, files))
	b.SetBytes(int64(len(files) * len(text)))
	b.ReportAllocs()
	for b.Loop() {
		if tree, err := registry.Scan(fsys, everything); err != nil || len(tree.Tests) != len(files) {
			b.Fatal(err)
		}
	}
}

// FuzzScan checks that no file passes in silence, and that what is read can be rewritten.
func FuzzScan(f *testing.F) {
	for body := range keptStatus {
		f.Add(registered + body)
	}
	f.Add("\ufeffregister_npu_ci(\r\n(1e1), stage='a', runner_config='b', labels=[1])\r\nclass TestA(B):\r\n async def test(s): 1\r\n" + mainBlock)
	f.Fuzz(func(t *testing.T, text string) {
		tree := scanText(t, text)
		if len(tree.Tests) == 0 && len(tree.Problems) == 0 {
			t.Error("neither a test nor a problem")
		}
		if _, err := dependents(inMemory(map[string]string{"t.py": text}), tree.Files, []string{"a.py"}); err != nil {
			t.Error(err)
		}
		for _, test := range tree.Tests[:min(1, len(tree.Tests))] {
			edited, err := registry.SetEstimates([]byte(text), everything.ExtraKeywords, map[shards.TestID]float64{test.TestID: 77})
			if tree.Tests[0].EstTime = 77; err == nil && !cmp.Equal(tree.Tests, scanText(t, string(edited)).Tests) {
				t.Errorf("the edit gave %q", edited)
			}
		}
	})
}
