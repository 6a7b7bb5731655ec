package sglang

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/shards"
)

func sample(t *testing.T) *project.Project {
	t.Helper()
	cfg, err := config.Parse("shardline.yml", []byte(`
tests: {include: ["*.py"]}
pools: {cpu: {backend: cpu, suites: ["*"], runs-on: [small]}}
pipelines: {pr: {suites: ["*"]}}
`))
	if err != nil {
		t.Fatal(err)
	}
	files := fstest.MapFS{}
	for name, arguments := range map[string]string{
		"long.py": `60, "unit"`, "a.py": `30, "unit"`, "b.py": `20, "unit"`,
		"off.py": `1, "unit", disabled="broken"`, "night.py": `1, "slow", nightly=True`,
	} {
		files[name] = &fstest.MapFile{Data: fmt.Appendf(nil, "register_cpu_ci(%s)\nif __name__ == '__main__':\n    main()\n", arguments)}
	}
	p, err := project.Read(files, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPartsShareTheSuiteByTime(t *testing.T) {
	for want, estimates := range map[string]map[string]float64{"a.py b.py|long.py": nil, "a.py long.py|b.py": {"b.py": 100}} {
		var parts []string
		for index := range 2 {
			plan, err := Part{Backend: "cpu", Suite: "unit", Index: index, Of: 2, Estimates: estimates}.Plan(sample(t))
			if err != nil || len(plan.Shards) != 1 || len(plan.Skipped) != 1 {
				t.Fatal(plan, err)
			}
			var files []string
			for _, test := range plan.Shards[0].Tests {
				files = append(files, test.File)
			}
			slices.Sort(files)
			parts = append(parts, strings.Join(files, " "))
		}
		slices.Sort(parts)
		if got := strings.Join(parts, "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnEmptySuiteIsExplained(t *testing.T) {
	for want, part := range map[string]Part{
		"add --nightly":       {Backend: "cpu", Suite: "slow", Of: 1},
		"leave out --nightly": {Backend: "cpu", Suite: "unit", Nightly: true, Of: 1},
		"no cuda test":        {Backend: "cuda", Suite: "unit", Of: 1},
	} {
		if _, err := part.Plan(sample(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOptionsOverrideTheConfiguration(t *testing.T) {
	for _, c := range []struct {
		options Options
		seconds time.Duration
		retries int
	}{
		{Options{}, 7, 9},
		{Options{Timeout: 100, RetryTime: 50}, 100, 9},
		{Options{Timeout: 100, RetryTime: 50, Retry: true, Attempts: 3}, 150, 2},
		{Options{Timeout: 100, TimeoutFromEstimate: true}, 1860, 9},
	} {
		var got config.Effective
		got.Timeout, got.Retries = 7*time.Second, 9
		c.options.adjust(shards.PlannedTest{Estimate: 60}, &got)
		if got.Timeout != c.seconds*time.Second || got.Retries != c.retries {
			t.Errorf("%+v: got %v and %d retries", c.options, got.Timeout, got.Retries)
		}
	}
}
