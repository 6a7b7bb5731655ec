package action

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/output/format"
)

// maxSummarySize leaves room for the last words under the 1 MiB beyond which GitHub drops a step's whole summary.
const maxSummarySize = 1<<20 - 1<<10

// Summarize adds blocks of Markdown or HTML to the step's summary.
func (j *Job) Summarize(blocks ...string) { j.ours = append(j.ours, blocks...) }

// Close writes the summary: shardline's blocks, then the tests', as many as fit.
func (j *Job) Close() error {
	if j.testSummary != "" {
		j.takeTestSummary()
		defer os.RemoveAll(filepath.Dir(j.testSummary))
	}
	path := j.action.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" || len(j.ours)+len(j.theirs)+j.dropped == 0 {
		return nil
	}
	room := maxSummarySize
	if info, err := os.Stat(path); err == nil { // an earlier command of the same step may have written
		room -= int(info.Size())
	}
	var text strings.Builder
	for _, block := range slices.Concat(j.ours, j.theirs) {
		if text.Len()+len(block)+2 > room {
			j.dropped++
		} else if block != "" {
			text.WriteString(block + "\n\n")
		}
	}
	if j.dropped > 0 && room > 0 {
		fmt.Fprintf(&text, "GitHub's size limit left no room for %s of this summary.\n", format.Count(j.dropped, "part"))
	}
	return j.appendTo("GITHUB_STEP_SUMMARY", text.String())
}
