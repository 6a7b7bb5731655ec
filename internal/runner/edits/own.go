package edits

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/git"
	"github.com/shardline/shardline/shards"
)

// maxOwn bounds the search for the users of edited test files. With more of those, all edits are shared.
const maxOwn = 100

// For returns the edits as they concern a plan's tests. An edit of a test file concerns only that test, unless
// another file names it.
func (s State) For(ctx context.Context, plan *shards.Plan) (shards.Edits, error) {
	tests := s.editedTests(plan)
	if len(tests) == 0 || len(tests) > maxOwn {
		return shards.Edits{Shared: s.edits.digest()}, nil
	}
	var names []string
	for _, test := range tests {
		names = append(names, moduleName(test))
	}
	lines, err := git.LinesWithWords(ctx, s.root, names, "*.py", "*.sh")
	shared, own := maps.Clone(s.edits), map[string]string{}
	for _, test := range tests {
		uses := func(line git.Line) bool {
			return line.File != test && strings.Contains(line.Text, moduleName(test)) &&
				!strings.HasPrefix(strings.TrimSpace(line.Text), "def ") // a case may have the name of another file
		}
		if !slices.ContainsFunc(lines, uses) {
			own[test] = files{test: shared[test]}.digest()
			delete(shared, test)
		}
	}
	return shards.Edits{Shared: shared.digest(), Own: own}, err
}

// editedTests returns the edited files among those that the plan runs or skips.
func (s State) editedTests(plan *shards.Plan) (paths []string) {
	for _, shard := range plan.Shards {
		for _, test := range shard.Tests {
			paths = append(paths, test.Path())
		}
	}
	for _, skipped := range plan.Skipped {
		paths = append(paths, skipped.Path())
	}
	paths = slices.DeleteFunc(paths, func(file string) bool { return s.edits[file] == "" })
	slices.Sort(paths)
	return slices.Compact(paths)
}

func moduleName(file string) string {
	return strings.TrimSuffix(path.Base(file), path.Ext(file))
}
