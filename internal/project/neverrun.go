package project

import (
	"slices"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/project/registry"
	"github.com/shardline/shardline/shards"
)

func runnerOf(cfg *config.Config) registry.Runner {
	switch {
	case cfg.RunsPytest():
		return registry.UnderPytest
	case runsAsScript(cfg.Command):
		return registry.AsScript
	}
	return registry.ByLauncher
}

// checkListedFiles warns of tests that never run in the enabled files whose text the source has not read.
func (p *Project) checkListedFiles(tests []shards.Test) []shards.Problem {
	paths := pathsOf(slices.DeleteFunc(slices.Clone(tests), func(test shards.Test) bool {
		return test.Disabled != nil || p.source.Role(test.Path()) == DeclaresOwn
	}))
	slices.Sort(paths)
	return registry.NeverRun(p.FS, slices.Compact(paths), runnerOf(p.Config))
}

// addNeverRun completes a request's problems with the tests that never run. In a changed file they are errors.
func (p *Project) addNeverRun(request *shards.Request) {
	changed := map[string]bool{}
	for _, file := range request.Changed {
		changed[file] = true
	}
	problems := slices.Concat(request.Problems, p.checkListedFiles(request.Tests))
	for i, problem := range problems {
		if problem.NeverRuns && changed[problem.File] {
			problems[i].Warning = false
		}
	}
	request.Problems = append(problems, p.checkChangedSuites(request.Tests, changed)...)
}
