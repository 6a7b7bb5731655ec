package project

import (
	"fmt"
	"slices"

	"github.com/shardline/shardline/internal/text/suggest"
	"github.com/shardline/shardline/shards"
)

// fewOrphans is how many tests of one suite get a warning each. A larger suite gets one for all.
const fewOrphans = 5

// orphanWarnings warns of enabled tests that nothing runs. known holds the suites that are run, by backend.
func (p *Project) orphanWarnings(orphans []shards.Test, known map[string][]string) (warnings []shards.Problem) {
	type group struct {
		backend, suite string
		nightly        bool
	}
	members := map[group][]shards.Test{}
	for _, test := range orphans {
		key := group{test.Backend, test.Suite, test.Nightly}
		members[key] = append(members[key], test)
	}
	for backend, suites := range known {
		slices.Sort(suites)
		known[backend] = slices.Compact(suites)
	}
	for key, tests := range members {
		who, why := "this test", p.whyNotRun(tests[0], known[key.backend])
		if len(tests) > fewOrphans {
			who, tests = fmt.Sprintf("this test and %d more", len(tests)-1), tests[:1]
		}
		message := fmt.Sprintf("nothing runs %s in the %s suite %q: %s, or mark the suite with elsewhere: true", who, key.backend, key.suite, why)
		for _, test := range tests {
			warnings = append(warnings, shards.Problem{File: test.Path(), Line: test.Line, Warning: true, Message: message})
		}
	}
	return warnings
}

func (p *Project) whyNotRun(test shards.Test, known []string) string {
	if !p.Config.Fleet().HasBackend(test.Backend) {
		return "no pool has that backend; add a pool"
	}
	if slices.ContainsFunc(p.Config.AllPipelines(), func(pipeline shards.Pipeline) bool { return pipeline.Selects(test.Suite) }) {
		return "no pipeline with that suite takes nightly=True; set nightly: true on one"
	}
	if len(known) == 0 {
		known = p.Config.DeclaredSuites()
	}
	if nearest, edits := suggest.Nearest(test.Suite, known); edits > 0 {
		return fmt.Sprintf("no pipeline selects it (the nearest known one is %q); correct it, add it to a pipeline", nearest)
	}
	return "no pipeline selects it; add it to one"
}

// TestsWithoutPipeline returns the enabled tests that no pipeline runs, and that are not said to run elsewhere.
func (p *Project) TestsWithoutPipeline() []shards.Test {
	fleet, pipelines := p.Config.Fleet(), p.Config.AllPipelines()
	return slices.DeleteFunc(slices.Clone(p.Tests), func(test shards.Test) bool {
		runs := func(pipeline shards.Pipeline) bool { return pipeline.Runs(test, fleet) }
		return test.Disabled != nil || slices.ContainsFunc(pipelines, runs) || p.Config.RunsElsewhere(test.Suite)
	})
}
