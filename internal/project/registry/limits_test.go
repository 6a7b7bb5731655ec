package registry_test

import (
	"runtime"
	"strings"
	"testing"
)

// Anyone can send a test file, so none may cost much more than its size.
func TestOutlandishFilesAreCheap(t *testing.T) {
	many := strings.Repeat
	nested := func(call string) string {
		return " " + many(call+"(", 190) + many("1,", 120_000) + many(")", 190) + "\n"
	}
	for name, c := range map[string]struct {
		source   string
		problems int
		first    string
	}{
		"too many tokens": {registered + "f(" + many("1,", 2_000_000) + ")", 1, "t.py:2: error: the file has more than 250000"},
		"too many lines":  {registered + many("a\n", 2_000_000), 1, "more than 250000"},
		"many errors":     {many("register_cpu_ci()\n", 80_000), 101, "t.py:1: error"},
		"many warnings":   {registered + many("def test(): 0\n", 40_000), 101, "no __main__ block"},
		"long import":     {registered + "from os." + many("a", 2_000_000) + " import " + many("a,", 100_000) + "a\n" + mainBlock, 0, ""},
		"nested commands": {registered + guard + nested("os.system"), 0, ""},
		"nested pytest":   {registered + guard + nested("pytest.main"), 1, "drops pytest's exit status"},
		"long way out":    {registered + guard + many(" x |= pytest.main(a)\n", 99) + " y = [" + many("1,", 120_000) + "]\n sys.exit(x)\n", 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			problems := scanText(t, c.source).Problems
			if _, err := dependents(inMemory(map[string]string{"t.py": c.source}), []string{"t.py"}, []string{"x.py"}); err != nil {
				t.Fatal(err)
			}
			runtime.ReadMemStats(&after)
			if spent := (after.TotalAlloc - before.TotalAlloc) >> 20; spent > 500 {
				t.Errorf("allocated %d MiB", spent)
			}
			if len(problems) != c.problems || len(problems) > 0 && !strings.Contains(problems[0].String(), c.first) {
				t.Errorf("got %d problems, want %d, the first with %q: %.300q", len(problems), c.problems, c.first, problems[:min(len(problems), 2)])
			}
		})
	}
}
