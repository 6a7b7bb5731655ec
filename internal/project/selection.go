package project

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/registry"
	"github.com/shardline/shardline/shards"
)

// Select leaves out of the request the tests that its changed paths cannot affect. If it can leave out none because
// of one path, it returns that path. An empty change runs everything: it more likely comes of a failed diff.
func (p *Project) Select(request *shards.Request) (blanket string, err error) {
	if len(request.Changed) == 0 || !request.Only.IsZero() {
		return "", nil
	}
	if i := slices.IndexFunc(request.Changed, p.isConfig); i >= 0 {
		return request.Changed[i], nil
	}
	if p.manifest != nil {
		request.Tests, request.LeftOut = p.manifest.Select(request.Changed)
		return "", nil
	}
	testFiles, scopes, blanket := p.classify(request.Changed)
	if blanket != "" {
		return blanket, nil
	}
	affected, err := p.withImporters(testFiles)
	if err != nil {
		return "", err
	}
	for _, file := range slices.Sorted(maps.Keys(affected)) {
		if path.Base(file) == "conftest.py" { // pytest loads it for tests that never import it
			return affected[file], nil
		}
	}
	request.LeftOut = map[shards.TestID]string{}
	for _, test := range p.Tests {
		if affected[test.File] == "" && !slices.ContainsFunc(scopes, func(s config.Scope) bool { return s.Takes(test.TestID) }) {
			request.LeftOut[test.TestID] = "not affected: the change touches neither this file, nor one that it imports, nor a path that may matter to it"
		}
	}
	return "", nil
}

func (p *Project) isConfig(file string) bool {
	return file == config.DefaultPath || file == p.ConfigFile
}

// classify sorts changed paths into test files and the scopes that they fall in. It stops at one that may affect anything.
func (p *Project) classify(changed []string) (testFiles []string, scopes []config.Scope, blanket string) {
	rules := p.Config.Changes
	touched := make([]bool, len(rules.Only))
	for _, file := range changed {
		known := shards.Globs(rules.Ignore).Match(file)
		if name := path.Base(file); Source(p.Config).Matches(file) && path.Ext(name) == ".py" && name != "conftest.py" && name != "__init__.py" {
			testFiles, known = append(testFiles, file), true
		}
		for i, scope := range rules.Only {
			if shards.Globs(scope.Paths).Match(file) {
				touched[i], known = true, true
			}
		}
		if !known {
			return nil, nil, file
		}
	}
	for i, scope := range rules.Only {
		if touched[i] {
			scopes = append(scopes, scope)
		}
	}
	return testFiles, scopes, ""
}

// withImporters returns the test files and all that import them, each with the changed file that it leads to.
// It reads every Python file of the tree, since an import may pass through helpers that are no tests.
func (p *Project) withImporters(testFiles []string) (map[string]string, error) {
	if len(testFiles) == 0 {
		return nil, nil
	}
	files := slices.Clone(p.Files)
	err := fs.WalkDir(p.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "site-packages" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.IsDir() && path.Ext(name) == ".py":
			files = append(files, name)
			if entry.Type() == fs.ModeSymlink && Source(p.Config).Matches(name) { // it may stand for a changed file
				testFiles = append(testFiles, name)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(files)
	affected, err := registry.Importers(p.FS, slices.Compact(files), testFiles)
	if err != nil {
		return nil, err
	}
	for _, file := range testFiles {
		affected[file] = file
	}
	return affected, nil
}
