package terminal

import (
	"fmt"
	"io"

	"github.com/shardline/shardline/internal/logprob"
)

// Logprobs writes the mismatches of a comparison, and its outcome.
func Logprobs(w io.Writer, report logprob.Report) {
	mismatches := NewTable(w, "prompt", "position", "baseline", "logprob", "candidate", "logprob", "limit", "reason")
	for _, m := range report.Mismatches {
		row := []any{m.Prompt, m.Position}
		for _, token := range []*logprob.Token{m.Baseline, m.Candidate} {
			if token == nil {
				row = append(row, "", "")
			} else {
				row = append(row, token, fmt.Sprintf("%.4f", token.Logprob))
			}
		}
		if m.InTop != nil {
			m.Reason += fmt.Sprintf(" (the candidate gives it %.4f)", *m.InTop)
		}
		mismatches.AppendRow(append(row, m.Limit, m.Reason))
	}
	outcome := "passed"
	if !report.Passed {
		outcome = "failed"
		mismatches.Render()
	}
	fmt.Fprintf(w, "%s (prompts: %d, tokens compared: %d, mismatches: %d)\n",
		outcome, report.Prompts, report.Tokens, len(report.Mismatches))
}
