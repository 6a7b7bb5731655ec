package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/testenv"
)

// sglangCheckout rebuilds SGLang's tree, as far as registrations go, from the reference data.
func sglangCheckout(t testing.TB) *checkout {
	read := func(name string) string {
		data, err := os.ReadFile(testenv.Shared(t, "data/sglang/"+name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	files := map[string]string{}
	for _, line := range strings.Split(strings.TrimSpace(read("registrations.tsv")), "\n")[1:] {
		row := strings.Split(line, "\t")
		if files[row[0]] == "" {
			files[row[0]] = "if __name__ == '__main__':\n    print()\n"
		}
		flags := map[string]string{"true": "True", "false": "False"}[row[6]] + map[string]string{"true": ", 'off'"}[row[7]]
		files[row[0]] = fmt.Sprintf("register_%s_ci(%s, %q, %s)\n", row[1], row[5], row[2], flags) + files[row[0]]
	}
	return newCheckout(t, read("shardline.yml"), files)
}

func TestSGLangPlansWhole(t *testing.T) {
	t.Parallel()
	c := sglangCheckout(t)
	c.shardline(0, "check").says("2,131 registrations: 0 errors")
	placed := 0
	for _, shard := range c.plan().Shards {
		placed += len(shard.Tests)
	}
	if placed != 835 {
		t.Errorf("placed %d tests, want 835", placed)
	}
	if first := c.read("plan.json"); c.shardline(0, "plan", "--json").stdout != first {
		t.Error("the same tree gave two plans")
	}
}

func BenchmarkPlanSGLang(b *testing.B) {
	c := sglangCheckout(b)
	for b.Loop() {
		c.shardline(0, "plan", "--json")
	}
}

func BenchmarkRunnerOverheadPerFile(b *testing.B) {
	const count = 100
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("t/%d.py", i)] = cpuScript(1, "pass")
	}
	c := newCheckout(b, onePool+`command: ["true", "{file}"]`, files)
	for b.Loop() {
		c.shardline(0, "local")
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*count), "ms/file")
}
