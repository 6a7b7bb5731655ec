package local

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/shards"
)

// StateFolder is the name of the [StateDir].
const StateFolder = ".shardline"

// StateDir returns the folder, under the repository's root, in which local runs keep their files.
// It makes the folder, and hides it from git.
func StateDir(root string) (string, error) {
	dir := filepath.Join(root, StateFolder)
	return dir, results.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"))
}

// Resume returns the plan that dir holds, if it is for the same tests, commit and quarantine as fresh. Learned
// times or an edited estimate may have split fresh differently, and the results so far belong to the old plan.
func Resume(dir string, fresh *shards.Plan) (*shards.Plan, bool) {
	old, err := results.ReadPlan(planFile(dir))
	same := err == nil && old.Commit == fresh.Commit && old.Pipeline == fresh.Pipeline &&
		slices.Equal(old.Problems, fresh.Problems) && maps.Equal(placementByTest(old), placementByTest(fresh))
	return old, same
}

// StartAfresh removes the results of earlier runs from dir, and stores the plan there.
func StartAfresh(dir string, plan *shards.Plan) error {
	if err := results.Clear(dir); err != nil {
		return err
	}
	return results.WriteJSON(planFile(dir), plan)
}

func planFile(dir string) string {
	return filepath.Join(dir, "plan.json")
}

// placement is what a test's verdict depends on, besides its tries.
type placement struct{ pool, quarantine string }

func placementByTest(plan *shards.Plan) map[shards.TestID]placement {
	byTest := map[shards.TestID]placement{}
	for _, shard := range plan.Shards {
		for _, test := range shard.Tests {
			byTest[test.TestID] = placement{shard.Pool, test.Quarantine}
		}
	}
	return byTest
}
