package terminal

import (
	"fmt"
	"io"
	"slices"

	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/shards"
)

// Check shows the problems that "shardline check" found among so many registrations.
func Check(w io.Writer, problems []shards.Problem, tests int) {
	warnings := slices.DeleteFunc(slices.Clone(problems), func(p shards.Problem) bool { return !p.Warning })
	errs := slices.DeleteFunc(slices.Clone(problems), func(p shards.Problem) bool { return p.Warning })
	Problems(w, slices.Concat(warnings, errs)) // errors last, where they stay on the screen
	fmt.Fprintf(w, "%s: %s, %s\n",
		format.Count(tests, "registration"), format.Count(len(errs), "error"), format.Count(len(warnings), "warning"))
}
