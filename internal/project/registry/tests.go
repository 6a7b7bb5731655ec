package registry

import (
	"io/fs"
	"slices"
)

// Tests is what a file's source says of its tests, for telling whether a run of it has run them.
type Tests struct {
	Defined bool
	// StartsFramework is set if the script calls unittest.main or pytest.main.
	StartsFramework bool
	// MayBeCalled is set if the script may call test functions by itself.
	MayBeCalled bool
}

// TestsIn reads a Python file. Of one with broken syntax it reads the part above the error.
func TestsIn(fsys fs.FS, path string) Tests {
	r := reader{fsys: fsys}
	_ = r.load(path) // running the file will say what is wrong with it
	s := readScript(&file{path: path, module: &r.module})
	tests := slices.DeleteFunc(slices.Clone(s.definitions), func(d definition) bool { return !d.isTest() })
	found := Tests{Defined: len(tests) > 0, StartsFramework: s.calls(runsPytest) || s.calls(isUnittestMain)}
	named := len(s.unused(slices.Clone(tests))) < len(tests)
	found.MayBeCalled = found.Defined && (named || !found.StartsFramework)
	return found
}
