package actions

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/render"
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
	if path == "" || len(j.ours)+len(j.theirs) == 0 {
		return nil
	}
	room := maxSummarySize
	if info, err := os.Stat(path); err == nil { // an earlier command of the same step may have written
		room -= int(info.Size())
	}
	var text strings.Builder
	dropped := 0
	for _, block := range slices.Concat(j.ours, j.theirs) {
		if text.Len()+len(block)+2 > room {
			dropped++
		} else if block != "" {
			text.WriteString(block + "\n\n")
		}
	}
	if dropped > 0 && room > 0 {
		fmt.Fprintf(&text, "GitHub's size limit left no room for %s of this summary.\n", render.Count(dropped, "part"))
	}
	return j.appendTo("GITHUB_STEP_SUMMARY", text.String())
}

// The blocks below are HTML on one line. Within that GitHub reads no Markdown, so escaped text stays text.

// maxRows is where a table ends, since nobody reads on.
const maxRows = 300

func escape(text string) string { return html.EscapeString(render.Plain(text)) }

// Heading returns a summary's heading.
func Heading(text string) string { return "<h3>" + escape(text) + "</h3>" }

// Paragraph returns a block of plain text.
func Paragraph(text string) string { return "<p>" + escape(text) + "</p>" }

func preformatted(lines []string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = escape(line)
	}
	return "<div><pre>" + strings.Join(escaped, "&#10;") + "</pre></div>"
}

func folded(title, block string) string {
	if block == "" {
		return ""
	}
	return "<details><summary>" + escape(title) + "</summary>" + block + "</details>"
}

func table(header []any, rows [][]any) string {
	if len(rows) == 0 {
		return ""
	}
	var text strings.Builder
	line := func(tag string, cells []any) {
		text.WriteString("<tr>")
		for _, cell := range cells {
			fmt.Fprintf(&text, "<%s>%s</%[1]s>", tag, escape(fmt.Sprint(cell)))
		}
		text.WriteString("</tr>")
	}
	line("th", header)
	for _, row := range rows[:min(len(rows), maxRows)] {
		line("td", row)
	}
	if len(rows) > maxRows {
		line("td", []any{fmt.Sprintf("and %d more", len(rows)-maxRows)})
	}
	return "<table>" + text.String() + "</table>"
}
