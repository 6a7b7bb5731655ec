package doctor

import (
	"fmt"
	"io"

	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/terminal"
)

// Write shows the findings under the names of their checks, and then counts them.
func (all Findings) Write(w io.Writer, palette terminal.Palette) {
	paint := map[Status]func(string) string{OK: palette.Good, Problem: palette.Bad, Unknown: palette.Odd}
	for i, finding := range all {
		if i == 0 || all[i-1].Check != finding.Check {
			fmt.Fprintln(w, finding.Check)
		}
		status := paint[finding.Status](fmt.Sprintf("%-7s", finding.Status))
		fmt.Fprintf(w, "  %s  %s\n", status, format.Plain(finding.Subject+": "+finding.Message))
		if finding.Fix != "" {
			fmt.Fprintf(w, "%11s%s\n", "", format.Plain(finding.Fix))
		}
	}
	problems := format.Count(all.Count(Problem), "problem")
	fmt.Fprintf(w, "\n%s, %d unknown, %d ok\n", problems, all.Count(Unknown), all.Count(OK))
}
