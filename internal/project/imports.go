package project

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/project/registry"
	"github.com/shardline/shardline/shards"
)

// selectByImports applies the section changes and the tree's imports to a change. Any source can use it.
// isTestFile is also asked about files that were deleted.
func (p *Project) selectByImports(changed []string, isTestFile func(string) bool) (Impact, error) {
	modules, scopes, affectsAll := classifyChange(changed, p.Config.Changes, isTestFile)
	if affectsAll != "" {
		return Impact{AffectsAll: affectsAll}, nil
	}
	affected, err := p.withImporters(modules)
	if err != nil {
		return Impact{}, err
	}
	for _, file := range slices.Sorted(maps.Keys(affected)) {
		// pytest loads a conftest.py for the tests under its folder, which never import it.
		dir, name := path.Split(file)
		isUnderDir := func(test string) bool { return strings.HasPrefix(test, dir) }
		if name == "conftest.py" && slices.ContainsFunc(p.Files, isUnderDir) {
			return Impact{AffectsAll: affected[file]}, nil
		}
	}
	leftOut := map[shards.TestID]string{}
	for _, test := range p.Tests {
		inScope := slices.ContainsFunc(scopes, func(s config.Scope) bool { return s.Takes(test.TestID) })
		if !inScope && !isAffected(affected, test.File) {
			leftOut[test.TestID] = "not affected: the change touches neither this file, nor one that it imports, " +
				"nor a path that may matter to it"
		}
	}
	return Impact{Tests: p.Tests, LeftOut: leftOut}, nil
}

// classifyChange sorts changed paths into modules, which affect only what imports them, and the scopes that they are
// in. It stops at a path that may affect anything.
func classifyChange(
	changed []string, rules config.Changes, isTestFile func(string) bool,
) (modules []string, scopes []config.Scope, affectsAll string) {
	for _, file := range changed {
		name := path.Base(file)
		isPython := path.Ext(name) == ".py"
		isTest := isTestFile(file) && isPython && name != "conftest.py" && name != "__init__.py"
		isInScope := func(scope config.Scope) bool { return shards.Globs(scope.Paths).Match(file) }
		if isTest || shards.Globs(rules.Ignore).Match(file) {
			if isPython {
				modules = append(modules, file)
			}
		} else if !slices.ContainsFunc(rules.Only, isInScope) {
			return nil, nil, file
		}
	}
	for _, scope := range rules.Only {
		if slices.ContainsFunc(changed, shards.Globs(scope.Paths).Match) {
			scopes = append(scopes, scope)
		}
	}
	return modules, scopes, ""
}

// withImporters returns the changed files and all that import them, each with a changed file that it leads to.
// It looks at every Python file of the tree, since an import may pass through helpers that are no tests.
func (p *Project) withImporters(changed []string) (map[string]string, error) {
	if len(changed) == 0 {
		return nil, nil
	}
	files := slices.Clone(p.Files)
	err := fs.WalkDir(p.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrPermission): // such as what a container left behind
			return fs.SkipDir
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "site-packages", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && path.Ext(name) == ".py":
			files = append(files, name)
			if entry.Type() == fs.ModeSymlink && p.linksToAny(name, changed) {
				changed = append(changed, name)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(files)
	affected, err := registry.Importers(p.FS, slices.Compact(files), changed)
	if err != nil {
		return nil, err
	}
	for _, file := range changed {
		affected[file] = file
	}
	return affected, nil
}

// linksToAny reports whether a link leads to one of the files, or to one that is gone.
func (p *Project) linksToAny(link string, files []string) bool {
	target, err := fs.Stat(p.FS, link)
	return err != nil || slices.ContainsFunc(files, func(file string) bool {
		info, err := fs.Stat(p.FS, file)
		return err == nil && os.SameFile(target, info)
	})
}

// isAffected reports whether a file is affected, or one of the packages that are loaded before it.
func isAffected(affected map[string]string, file string) bool {
	found := affected[file] != ""
	for dir := file; !found && dir != "."; {
		dir = path.Dir(dir)
		found = affected[path.Join(dir, "__init__.py")] != ""
	}
	return found
}
