package registry

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/shardline/shardline/shards"
)

// EscapeGlob returns the glob that matches just name.
func EscapeGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(name)
}

// ProposeFileSet returns globs for the registered files of a tree. It includes each outermost folder in which four
// files in five are registered, so that new tests are found, and names the other registered files one by one.
// Included files that have no registration are excluded.
func ProposeFileSet(fsys fs.FS, tree *Tree) FileSet {
	registered := map[string]bool{}
	name := "test_*.py"
	for _, test := range tree.Tests {
		registered[test.File] = true
		if !strings.HasPrefix(path.Base(test.File), "test_") {
			name = "*.py"
		}
	}
	support := shards.Globs{"**/conftest.py", "**/__init__.py"}
	candidates := slices.DeleteFunc(slices.Clone(tree.Files), func(file string) bool {
		return !shards.Globs{"**/" + name}.Match(file) || support.Match(file)
	})
	files, tests := map[string]int{}, map[string]int{}
	for _, file := range candidates {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			files[dir]++
			if registered[file] {
				tests[dir]++
			}
		}
	}
	taken := map[string]bool{}
	for dir := range tests {
		taken[dir] = 5*tests[dir] >= 4*files[dir]
	}
	for dir := range tests {
		parent := path.Dir(dir)
		if tests[parent] == tests[dir] {
			taken[parent] = false // it adds only files that have no registration
		}
	}
	var exclude []string
	globs := map[string]bool{}
	for _, file := range candidates {
		glob := EscapeGlob(file)
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if taken[dir] {
				glob = EscapeGlob(dir) + "/**/" + name
			}
		}
		if registered[file] {
			globs[glob] = true
		} else if glob != EscapeGlob(file) && !triesToRegister(fsys, file) {
			exclude = append(exclude, EscapeGlob(file))
		}
	}
	if name == "*.py" {
		exclude = slices.Concat(support, exclude)
	}
	return FileSet{Include: slices.Sorted(maps.Keys(globs)), Exclude: exclude}
}

// triesToRegister is true of a file whose registration has gone wrong. To exclude it would hide that from check.
func triesToRegister(fsys fs.FS, file string) bool {
	text, _ := fs.ReadFile(fsys, file)
	return bytes.Contains(text, []byte("_ci("))
}
