package project

import (
	"fmt"
	"path"
	"slices"
	"strings"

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
	known := map[string][]string{} // the suites that are run, by backend
	for _, test := range p.Tests {
		run := false
		for _, pipeline := range pipelines {
			busy[pipeline.Name] = busy[pipeline.Name] || pipeline.Selects(test.Suite)
			run = run || pipeline.Runs(test, fleet)
		}
		if run {
			known[test.Backend] = append(known[test.Backend], test.Suite)
			if _, err := fleet.For(test.TestID); err != nil {
				problems = append(problems, shards.Problem{File: test.Path(), Line: test.Line, Message: err.Error()})
			}
		}
	}
	for _, pipeline := range pipelines {
		if !busy[pipeline.Name] {
			message := fmt.Sprintf("the pipeline %s selects no test; correct its suites", pipeline.Name)
			problems = append(problems, shards.Problem{File: configName, Message: message, Warning: true})
		}
	}
	if p.manifest != nil && runsAsScript(p.Config.Command) {
		message := `command runs each file as a script, so a manifest's files pass without running a test; write [pytest, "{file}"]`
		problems = append(problems, shards.Problem{File: configName, Message: message, Warning: true})
	}
	problems = append(problems, p.orphanWarnings(p.TestsWithoutPipeline(), known)...)
	slices.SortFunc(problems, shards.Problem.Compare)
	return problems
}

// runsAsScript reports whether the command is Python with nothing but its own switches before the file.
func runsAsScript(command []string) bool {
	first := slices.IndexFunc(command[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	return strings.HasPrefix(path.Base(command[0]), "python") && command[first+1] == "{file}"
}
