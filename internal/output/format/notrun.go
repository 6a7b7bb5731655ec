package format

import (
	"slices"

	"github.com/shardline/shardline/shards"
)

// maxReason bounds a reason that a pull request's verdict may have made up.
const maxReason = 1000

// NotRunGroup is the tests that have no result for one reason.
type NotRunGroup struct {
	// Reason is one line of plain text.
	Reason string
	Tests  []shards.Result
}

func (g NotRunGroup) String() string {
	return Count(len(g.Tests), "test") + " did not run: " + g.Reason
}

// NotRunGroups groups the tests by [shards.Result.WhyNotRun], the largest group first. It leaves out those without one.
func NotRunGroups(v *shards.Verdict) (groups []NotRunGroup) {
	index := map[string]int{}
	for _, result := range v.With(shards.StatusNotRun) {
		if result.WhyNotRun == "" {
			continue
		}
		at, known := index[result.WhyNotRun]
		if !known {
			at = len(groups)
			index[result.WhyNotRun] = at
			groups = append(groups, NotRunGroup{Reason: Snip(Plain(result.WhyNotRun), maxReason)})
		}
		groups[at].Tests = append(groups[at].Tests, result)
	}
	slices.SortStableFunc(groups, func(a, b NotRunGroup) int { return len(b.Tests) - len(a.Tests) })
	return groups
}
