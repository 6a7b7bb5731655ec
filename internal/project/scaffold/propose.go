package scaffold

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"io/fs"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/shardline/shardline/internal/backend"
	"github.com/shardline/shardline/internal/project/manifest"
	"github.com/shardline/shardline/internal/project/registry"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

//go:embed shardline.yml.tmpl
var configTemplate string

// usualManifest is where vLLM Ascend keeps its list of tests.
const usualManifest = ".github/workflows/scripts/test_config.yaml"

// Proposal is a first configuration. The zero value is one for the comment commands alone.
type Proposal struct {
	Action           string
	Manifest         string
	Include, Exclude []string
	Pools            shards.Pools
	// RunSuite says that the tests are used to SGLang's test/run_suite.py.
	RunSuite bool
	// Unpackaged says that the root holds a Python package, and no means to install it.
	Unpackaged bool
	// Suites holds the suites' globs for each of the pipelines pr, extra and nightly.
	Suites map[string][]string
	First  []string
}

// Text returns the proposal as a configuration file.
func (p Proposal) Text() (string, error) {
	functions := template.FuncMap{
		"quote":            workflows.Quote,
		"containerOptions": containerOptions,
		"containerAdvice":  containerAdvice,
	}
	layout, err := template.New("").Funcs(functions).Parse(configTemplate)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = layout.Execute(&text, p)
	return text.String(), err
}

// Propose derives pools and pipelines from a tree's manifest or registrations. The copy of the Action at
// actionPath, if it is in the tree, is passed over.
func Propose(fsys fs.FS, actionPath string) (Proposal, error) {
	if _, err := fs.Stat(fsys, usualManifest); !errors.Is(err, fs.ErrNotExist) {
		return fromManifest(fsys)
	}
	foreign := append(registry.Foreign(), path.Clean(actionPath)+"/**")
	tree, err := registry.Scan(fsys, registry.Source{Include: []string{"**/*.py"}, Exclude: foreign})
	if err != nil {
		return Proposal{}, err
	}
	tests := slices.DeleteFunc(slices.Clone(tree.Tests), func(t shards.Test) bool { return strings.TrimSpace(t.Suite) == "" })
	p := Proposal{
		Pools:      proposePools(tests),
		RunSuite:   exists(fsys, "test/run_suite.py"),
		Unpackaged: exists(fsys, "*/__init__.py") && !exists(fsys, "pyproject.toml") && !exists(fsys, "setup.py"),
	}
	p.Include, p.Exclude = proposeGlobs(fsys, tree)
	p.Suites, p.First = proposePipelines(tests)
	return p, nil
}

func fromManifest(fsys fs.FS) (Proposal, error) {
	m, err := manifest.Read(fsys, usualManifest)
	if err != nil {
		return Proposal{}, err
	}
	pools, err := m.Pools()
	p := Proposal{Manifest: usualManifest, Pools: pools, Suites: map[string][]string{}}
	for _, pool := range pools {
		p.Suites["pr"] = append(p.Suites["pr"], pool.Suites...)
	}
	return p, err
}

// proposePools makes a pool for each kind of runner that the suites' names speak of.
func proposePools(tests []shards.Test) (pools shards.Pools) {
	hardware := regexp.MustCompile(`(\d+)-[gn]pu(-(a|b|gb|h|mi)\d+x?\b)?`)
	type kind struct{ backend, runner string }
	suites, seconds := map[kind][]string{}, map[kind]float64{}
	for _, test := range tests {
		k, glob := kind{test.Backend, hardware.FindString(test.Suite)}, literal(test.Suite)
		if at := strings.LastIndex(test.Suite, "-test-"); at >= 0 && !strings.Contains(test.Suite, "/") {
			k.runner, glob = test.Suite[at+len("-test-"):], "*"+literal(test.Suite[at:])
		}
		if backend.Named(k.backend).NoDevices || k.runner == k.backend || !shards.ValidName(k.backend+"-"+k.runner) {
			k.runner = ""
		}
		suites[k] = append(suites[k], glob)
		if test.Disabled == nil && !test.Nightly {
			seconds[k] += test.EstTime
		}
	}
	for k, globs := range suites {
		pool := shards.Pool{
			Name: strings.TrimSuffix(k.backend+"-"+k.runner, "-"), Backend: k.backend, Suites: sortedSet(globs),
			MaxRunners: int(min(max(math.Ceil(seconds[k]/3600), 1), 4)), // about an hour each, and no more than a small fleet has
		}
		pool.RunsOn = []string{"self-hosted", pool.Name}
		switch count := hardware.FindStringSubmatch(k.runner); {
		case backend.Named(k.backend).NoDevices:
			pool.RunsOn = []string{"ubuntu-latest"}
		case backend.Named(k.backend).Driver == nil: // its devices cannot be checked
		case count != nil:
			devices, _ := strconv.Atoi(count[1])
			pool.Devices = min(devices, 1024)
		default:
			pool.Devices = 1
		}
		pools = append(pools, pool)
	}
	slices.SortFunc(pools, func(a, b shards.Pool) int { return cmp.Compare(a.Name, b.Name) })
	return pools
}

// proposePipelines sorts the suites by their names, a whole stage at a time.
func proposePipelines(tests []shards.Test) (suites map[string][]string, first []string) {
	periodic, quick := regexp.MustCompile(`nightly|weekly|stress`), regexp.MustCompile(`^(smoke|(base|stage)-a)\b`)
	suites = map[string][]string{}
	for _, test := range tests {
		glob := literal(test.Suite)
		if stage, rest, found := strings.Cut(test.Suite, "-test-"); found && !strings.Contains(rest, "/") {
			glob = literal(stage) + "-test-*"
		}
		pipeline := "pr"
		switch {
		case strings.HasPrefix(glob, "nightly-") && !strings.Contains(glob, "/"):
			pipeline, glob = "nightly", "nightly-*"
		case periodic.MatchString(glob):
			pipeline = "nightly"
		case test.Nightly: // one such test must not bring its whole stage along
			pipeline, glob = "nightly", literal(test.Suite)
		case strings.HasPrefix(glob, "extra"):
			pipeline = "extra"
		case quick.MatchString(glob):
			first = append(first, glob)
		}
		suites[pipeline] = append(suites[pipeline], glob)
	}
	for pipeline, globs := range suites {
		suites[pipeline] = sortedSet(globs)
	}
	return suites, sortedSet(first)
}

func sortedSet(items []string) []string {
	slices.Sort(items)
	return slices.Compact(items)
}

// literal returns the glob that matches just name.
func literal(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(name)
}

// proposeGlobs takes whole each outermost folder in which four files in five are registered, so that a new test is found
// by itself, and names the other registered files one by one. What it takes and has no registration is excluded.
func proposeGlobs(fsys fs.FS, tree *registry.Tree) (include, exclude []string) {
	registered, name := map[string]bool{}, "test_*.py"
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
		if parent := path.Dir(dir); tests[parent] == tests[dir] {
			taken[parent] = false // it adds only files that have no registration
		}
	}
	globs := map[string]bool{}
	for _, file := range candidates {
		glob := literal(file)
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if taken[dir] {
				glob = literal(dir) + "/**/" + name
			}
		}
		if registered[file] {
			globs[glob] = true
		} else if glob != literal(file) && !meansToRegister(fsys, file) {
			exclude = append(exclude, literal(file))
		}
	}
	if name == "*.py" {
		exclude = slices.Concat(support, exclude)
	}
	return slices.Sorted(maps.Keys(globs)), exclude
}

// meansToRegister is true of a file whose registration has gone wrong. To exclude it would hide that from check.
func meansToRegister(fsys fs.FS, file string) bool {
	text, _ := fs.ReadFile(fsys, file)
	return bytes.Contains(text, []byte("_ci("))
}
