package project

import (
	"fmt"
	"slices"

	"github.com/shardline/shardline/internal/suggest"
	"github.com/shardline/shardline/shards"
)

// Check returns every problem of the registrations, on their own and against the pools and pipelines, by place.
// Those that concern no single file are put down to configName.
func (p *Project) Check(configName string) []shards.Problem {
	problems := slices.Clone(p.Problems)
	if len(p.Tests)+len(problems) == 0 {
		return []shards.Problem{{File: configName, Message: "tests finds no test file; its paths are relative to the repository's root"}}
	}
	fleet, pipelines := p.Config.Fleet(), p.Config.AllPipelines()
	busy := map[string]bool{}
	var orphans []shards.Test
	var runSuites []string
	for _, test := range p.Tests {
		run := false
		for _, pipeline := range pipelines {
			busy[pipeline.Name] = busy[pipeline.Name] || pipeline.Selects(test.Suite)
			run = run || pipeline.Runs(test, fleet)
		}
		if run {
			runSuites = append(runSuites, test.Suite)
			if _, err := fleet.For(test.TestID); err != nil {
				problems = append(problems, shards.Problem{File: test.Path(), Line: test.Line, Message: err.Error()})
			}
		} else if test.Disabled == nil && !p.Config.RunsElsewhere(test.Suite) {
			orphans = append(orphans, test)
		}
	}
	for _, pipeline := range pipelines {
		if !busy[pipeline.Name] {
			message := fmt.Sprintf("the pipeline %s selects no test; correct its suites", pipeline.Name)
			problems = append(problems, shards.Problem{File: configName, Message: message, Warning: true})
		}
	}
	known := append(runSuites, p.Config.DeclaredSuites()...)
	slices.Sort(known)
	problems = append(problems, p.orphanWarnings(orphans, slices.Compact(known))...)
	slices.SortFunc(problems, shards.Problem.Compare)
	return problems
}

// orphanWarnings has one warning for each suite that nothing runs, at its first registration.
func (p *Project) orphanWarnings(orphans []shards.Test, known []string) (warnings []shards.Problem) {
	type group struct {
		backend, suite string
		nightly        bool
	}
	members := map[group][]shards.Test{}
	for _, test := range orphans {
		key := group{test.Backend, test.Suite, test.Nightly}
		members[key] = append(members[key], test)
	}
	fleet, pipelines := p.Config.Fleet(), p.Config.AllPipelines()
	for _, tests := range members {
		test := tests[0]
		who := "this test"
		if len(tests) > 1 {
			who = fmt.Sprintf("this test and %d more", len(tests)-1)
		}
		var why string
		switch nearest, _ := suggest.Nearest(test.Suite, known); {
		case !slices.ContainsFunc(pipelines, func(pl shards.Pipeline) bool { return pl.Selects(test.Suite) }):
			why = "no pipeline runs that suite; add it to one"
			if nearest != "" && nearest != test.Suite {
				why = fmt.Sprintf("no pipeline runs that suite (the nearest known one is %q); correct it, add it to a pipeline", nearest)
			}
		case !fleet.Serve(test.Backend):
			why = "no pool has that backend; add a pool"
		default:
			why = "no pipeline with that suite takes nightly=True; set nightly: true on one"
		}
		warnings = append(warnings, shards.Problem{File: test.Path(), Line: test.Line, Warning: true, Message: fmt.Sprintf(
			"nothing runs %s in the %s suite %q: %s, or set elsewhere: true for it under suites", who, test.Backend, test.Suite, why)})
	}
	return warnings
}
