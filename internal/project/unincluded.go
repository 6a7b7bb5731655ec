package project

import (
	"path"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/project/registry"
	"github.com/shardline/shardline/shards"
)

// CheckUnincludedFiles warns of registered files that lie among the tests, and whose names tests.include does not take.
// Without it, a rename would end a test in silence.
func (p *Project) CheckUnincludedFiles() (warnings []shards.Problem) {
	source := Source(p.Config)
	around := registry.Source{Exclude: slices.Concat(source.Include, source.Exclude, registry.Foreign()), ExtraKeywords: source.ExtraKeywords}
	for _, glob := range source.Include {
		if folder, name := path.Split(glob); strings.ContainsAny(name, "*?[") {
			around.Include = append(around.Include, folder+"*.py")
		}
	}
	if len(around.Include) == 0 {
		return nil
	}
	tree, err := registry.Scan(p.FS, around)
	if err != nil {
		return nil // a glob whose alternatives hold a slash has no one folder
	}
	for _, test := range slices.CompactFunc(tree.Tests, func(a, b shards.Test) bool { return a.File == b.File }) {
		warnings = append(warnings, shards.Problem{
			File: test.File, Line: test.Line, Warning: true,
			Message: "this file never runs, since no glob of tests.include takes it; rename it, or list it under tests.include or tests.exclude",
		})
	}
	return warnings
}
