package oncall

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/backend"
	"github.com/shardline/shardline/shards"
)

// Coverage says which backends test what.
type Coverage struct {
	// Backends are those that have a registration.
	Backends    []string    `json:"backends"`
	Directories []Directory `json:"directories"`
	// Total is the sum of the directories.
	Total    Directory   `json:"total"`
	Disabled []Disabled  `json:"disabled"`
	Idle     []IdleSuite `json:"idle_suites"`
}

// Directory counts the test files in one directory and below it.
type Directory struct {
	Path  string `json:"path,omitempty"`
	Files int    `json:"files"`
	// Enabled counts, by backend, the files with an enabled registration.
	Enabled map[string]int `json:"enabled"`
}

// Disabled is a registration that is switched off.
type Disabled struct {
	shards.TestID
	Reason string `json:"reason"`
}

// IdleSuite is a suite with enabled tests that nothing runs.
type IdleSuite struct {
	Backend string `json:"backend"`
	Suite   string `json:"suite"`
	Tests   int    `json:"tests"`
}

// Cover counts the tests by the directories just below the one that they all share. The idle ones are those that
// nothing runs. With a backend, only its disabled tests and idle suites are listed.
func Cover(tests, idle []shards.Test, backendName string) Coverage {
	c := Coverage{
		Backends: []string{}, Directories: []Directory{}, Total: Directory{Enabled: map[string]int{}},
		Disabled: []Disabled{}, Idle: idleSuites(idle, backendName),
	}
	enabled := map[string]map[string]bool{}
	for _, test := range tests {
		if enabled[test.Path()] == nil {
			enabled[test.Path()] = map[string]bool{}
		}
		if test.Disabled == nil {
			enabled[test.Path()][test.Backend] = true
		} else if cmp.Or(backendName, test.Backend) == test.Backend {
			c.Disabled = append(c.Disabled, Disabled{test.TestID, *test.Disabled})
		}
	}
	for _, known := range backend.Names() {
		used := slices.ContainsFunc(tests, func(test shards.Test) bool { return test.Backend == known })
		if used || known == backendName {
			c.Backends = append(c.Backends, known)
		}
	}
	files := slices.Sorted(maps.Keys(enabled))
	directories := map[string]*Directory{}
	for _, file := range files {
		name := directoryOf(file, files[0], files[len(files)-1])
		if directories[name] == nil {
			directories[name] = &Directory{Path: name, Enabled: map[string]int{}}
		}
		directories[name].add(enabled[file])
		c.Total.add(enabled[file])
	}
	for _, name := range slices.Sorted(maps.Keys(directories)) {
		c.Directories = append(c.Directories, *directories[name])
	}
	return c
}

func idleSuites(idle []shards.Test, backendName string) []IdleSuite {
	suites := []IdleSuite{}
	counts := map[IdleSuite]int{}
	for _, test := range idle {
		if cmp.Or(backendName, test.Backend) == test.Backend {
			counts[IdleSuite{Backend: test.Backend, Suite: test.Suite}]++
		}
	}
	for suite, count := range counts {
		suites = append(suites, IdleSuite{suite.Backend, suite.Suite, count})
	}
	slices.SortFunc(suites, func(a, b IdleSuite) int {
		return cmp.Or(cmp.Compare(a.Backend, b.Backend), cmp.Compare(a.Suite, b.Suite))
	})
	return suites
}

func (d *Directory) add(backends map[string]bool) {
	d.Files++
	for backendName := range backends {
		d.Enabled[backendName]++
	}
}

// directoryOf goes up from a file's directory until its parent is one that the first and last of all files share.
func directoryOf(file, first, last string) string {
	shared := func(dir string) bool {
		return dir == "." || strings.HasPrefix(first, dir+"/") && strings.HasPrefix(last, dir+"/")
	}
	dir := path.Dir(file)
	for !shared(path.Dir(dir)) {
		dir = path.Dir(dir)
	}
	return dir
}
