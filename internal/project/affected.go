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

// LeaveOutUnaffected leaves out of the request the tests that its changed paths cannot affect. If it can leave out none because
// of one path, it returns that path. An empty change runs everything: it more likely comes of a failed diff.
func (p *Project) LeaveOutUnaffected(request *shards.Request) (affectsAll string, err error) {
	if len(request.Changed) == 0 || !request.Only.IsZero() {
		return "", nil
	}
	if i := slices.IndexFunc(request.Changed, func(file string) bool { return p.isConfig(file) || p.isSeveral(file) }); i >= 0 {
		return request.Changed[i], nil
	}
	if p.manifest != nil {
		request.Tests, request.LeftOut = p.manifest.Select(request.Changed)
		return "", nil
	}
	modules, scopes, affectsAll := p.classify(request.Changed)
	if affectsAll != "" {
		return affectsAll, nil
	}
	affected, err := p.withImporters(modules)
	if err != nil {
		return "", err
	}
	for _, file := range slices.Sorted(maps.Keys(affected)) {
		// pytest loads a conftest.py for the tests under its folder, which never import it.
		if dir, name := path.Split(file); name == "conftest.py" && slices.ContainsFunc(p.Files, func(test string) bool { return strings.HasPrefix(test, dir) }) {
			return affected[file], nil
		}
	}
	request.LeftOut = map[shards.TestID]string{}
	for _, test := range p.Tests {
		if !reaches(affected, test.File) && !slices.ContainsFunc(scopes, func(s config.Scope) bool { return s.Takes(test.TestID) }) {
			request.LeftOut[test.TestID] = "not affected: the change touches neither this file, nor one that it imports, nor a path that may matter to it"
		}
	}
	return "", nil
}

func (p *Project) isConfig(file string) bool {
	return file == config.DefaultPath || file == p.ConfigFile
}

// isSeveral reports whether a changed path is likely several on one line, as "echo $FILES" writes them.
// Such a line may fit a glob, and would pass for a deleted file.
func (p *Project) isSeveral(file string) bool {
	isFile := func(name string) bool {
		info, err := fs.Stat(p.FS, name)
		return err == nil && !info.IsDir()
	}
	words := strings.FieldsFunc(file, func(r rune) bool { return r == ' ' || r == ',' })
	return len(words) > 1 && !isFile(file) && slices.ContainsFunc(words, isFile)
}

// classify sorts changed paths into modules, which affect only what imports them, and the scopes that they fall in.
// It stops at a path that may affect anything.
func (p *Project) classify(changed []string) (modules []string, scopes []config.Scope, affectsAll string) {
	rules := p.Config.Changes
	touched := make([]bool, len(rules.Only))
	for _, file := range changed {
		name := path.Base(file)
		isTest := Source(p.Config).Matches(file) && path.Ext(name) == ".py" && name != "conftest.py" && name != "__init__.py"
		known := isTest || shards.Globs(rules.Ignore).Match(file)
		if known && path.Ext(name) == ".py" {
			modules = append(modules, file)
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
			if entry.Type() == fs.ModeSymlink && p.standsFor(name, changed) {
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

// standsFor reports whether a link leads to one of the files, or to one that is gone.
func (p *Project) standsFor(link string, files []string) bool {
	target, err := fs.Stat(p.FS, link)
	return err != nil || slices.ContainsFunc(files, func(file string) bool {
		info, err := fs.Stat(p.FS, file)
		return err == nil && os.SameFile(target, info)
	})
}

// reaches reports whether a file is affected, or one of the packages that are loaded before it.
func reaches(affected map[string]string, file string) bool {
	found := affected[file] != ""
	for dir := file; !found && dir != "."; {
		dir = path.Dir(dir)
		found = affected[path.Join(dir, "__init__.py")] != ""
	}
	return found
}
