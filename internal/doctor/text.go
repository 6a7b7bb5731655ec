package doctor

import (
	"fmt"
	"io"

	"github.com/shardline/shardline/internal/render"
)

// Write shows the findings under the names of their checks, and then counts them.
func (all Findings) Write(w io.Writer, palette render.Palette) {
	paint := map[Status]func(string) string{OK: palette.Good, Problem: palette.Bad, Unknown: palette.Odd}
	for i, finding := range all {
		if i == 0 || all[i-1].Check != finding.Check {
			fmt.Fprintln(w, finding.Check)
		}
		status := paint[finding.Status](fmt.Sprintf("%-7s", finding.Status))
		fmt.Fprintf(w, "  %s  %s\n", status, render.Plain(finding.Subject+": "+finding.Message))
		if finding.Fix != "" {
			fmt.Fprintf(w, "%11s%s\n", "", render.Plain(finding.Fix))
		}
	}
	problems := render.Count(all.Count(Problem), "problem")
	fmt.Fprintf(w, "\n%s, %d unknown, %d ok\n", problems, all.Count(Unknown), all.Count(OK))
}
