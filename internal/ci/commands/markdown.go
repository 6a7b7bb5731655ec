package commands

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/output/format"
)

// code shows untrusted text as a code span on one line, in which no mention, link, markup or command is live.
// Package markdown will not do: its HTML is inert only as a block of its own, and this stands within Markdown.
func code(untrusted string) string {
	const longest = 600
	line := format.Snip(strings.Join(strings.Fields(strings.Map(visible, untrusted)), " "), longest)
	return "`" + strings.NewReplacer("`", "'", "@", "@\u200b", "<!--", "<!\u200b--").Replace(line) + "`"
}

func link(run github.Run) string {
	return fmt.Sprintf("[%s](%s)", code(cmp.Or(run.Name, "run")), run.URL)
}

// list shows the first few of some untrusted items.
func list(items []string) string {
	const shown = 15
	var lines []string
	for _, item := range items[:min(len(items), shown)] {
		lines = append(lines, "- "+code(item))
	}
	if len(items) > shown {
		lines = append(lines, fmt.Sprintf("- and %d more", len(items)-shown))
	}
	return strings.Join(lines, "\n")
}
