package registry

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// FileSet says which files carry registrations, and what those may hold.
type FileSet struct {
	Include, Exclude []string // globs, relative to the root
	ExtraKeywords    []string // accepted with any value, and ignored
	Runner           Runner
}

// Matches reports whether the globs take a file. As in a shell, wildcards skip names that start with a dot,
// such as editors' lock files and .venv.
func (s FileSet) Matches(file string) bool {
	file = path.Clean(file)
	matches := func(glob string) bool { return doublestar.MatchUnvalidated(path.Clean(glob), file) }
	includes := func(glob string) bool { return matches(glob) && !hides(glob, file) }
	return slices.ContainsFunc(s.Include, includes) && !slices.ContainsFunc(s.Exclude, matches)
}

// hides reports whether a part of the path starts with a dot that the glob does not spell out.
func hides(glob, file string) bool {
	for part := range strings.SplitSeq(file, "/") {
		if strings.HasPrefix(part, ".") && !strings.Contains("/"+path.Clean(glob), "/.") {
			return true
		}
	}
	return false
}

// mayHold reports whether a file under dir could match.
func (s FileSet) mayHold(dir string) bool {
	excludes := func(glob string) bool {
		return strings.HasSuffix(glob, "/**") && doublestar.MatchUnvalidated(path.Clean(glob), dir)
	}
	includes := func(glob string) bool { return leadsInto(path.Clean(glob), dir) && !hides(glob, dir) }
	return slices.ContainsFunc(s.Include, includes) && !slices.ContainsFunc(s.Exclude, excludes)
}

func leadsInto(glob, dir string) bool {
	for name := range strings.SplitSeq(dir, "/") {
		part, rest, deeper := strings.Cut(glob, "/")
		if part == "**" || strings.Contains(part, "{") { // alternatives may hold slashes
			return true
		}
		if !deeper || !doublestar.MatchUnvalidated(part, name) {
			return false
		}
		glob = rest
	}
	return true
}

func (s FileSet) validate() error {
	for _, glob := range slices.Concat(s.Include, s.Exclude) {
		if !doublestar.ValidatePattern(glob) || !fs.ValidPath(path.Clean(glob)) {
			return fmt.Errorf("%q is not a glob of paths inside the repository", glob)
		}
	}
	return nil
}
