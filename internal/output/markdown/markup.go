// Package markdown writes the blocks of job summaries and comments. Each is HTML on one line: within that GitHub reads
// no Markdown and no line can be a command, so escaped text stays text.
//
// In a comment GitHub still turns names, numbers and addresses into links, except within [Code] and [Preformatted].
package markdown

import (
	"fmt"
	"html"
	"strings"

	"github.com/shardline/shardline/internal/output/format"
)

// MaxRows is where a table ends, since nobody reads on.
const MaxRows = 300

// HTML is markup that this package has made. A table takes it as it is.
type HTML string

// Text escapes any text. Bots that read a comment's source find no mention or link in it either.
func Text(text string) HTML {
	escaped := html.EscapeString(format.Plain(text))
	return HTML(strings.ReplaceAll(strings.ReplaceAll(escaped, "@", "&#64;"), "](", "]&#40;"))
}

// Code returns text in a fixed-width font.
func Code(text string) HTML { return "<code>" + Text(text) + "</code>" }

// Strong returns text in bold.
func Strong(text string) HTML { return "<strong>" + Text(text) + "</strong>" }

// Link returns a link to an address that GitHub gave. Without an address it returns only the label.
func Link(label HTML, address string) HTML {
	if address == "" {
		return label
	}
	return `<a href="` + Text(address) + `">` + label + "</a>"
}

// Heading returns a heading.
func Heading(text string) string { return "<h3>" + string(Text(text)) + "</h3>" }

// Paragraph returns a block of plain text.
func Paragraph(text string) string { return Line(Text(text)) }

// Line returns a paragraph made of parts.
func Line(content HTML) string { return "<p>" + string(content) + "</p>" }

// Preformatted returns lines in a fixed-width font.
func Preformatted(lines []string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = string(Text(line))
	}
	return "<div><pre>" + strings.Join(escaped, "&#10;") + "</pre></div>"
}

// Folded hides a block, unless that is empty, behind a title.
func Folded(title, block string) string {
	if block == "" {
		return ""
	}
	return "<details><summary>" + string(Text(title)) + "</summary>" + block + "</details>"
}

// Table returns a table of at most [MaxRows] rows, or "" if there are none.
func Table(header []any, rows [][]any) string {
	if len(rows) == 0 {
		return ""
	}
	var text strings.Builder
	line := func(tag string, cells []any) {
		text.WriteString("<tr>")
		for _, cell := range cells {
			content, made := cell.(HTML)
			if !made {
				content = Text(fmt.Sprint(cell))
			}
			fmt.Fprintf(&text, "<%s>%s</%[1]s>", tag, content)
		}
		text.WriteString("</tr>")
	}
	line("th", header)
	for _, row := range rows[:min(len(rows), MaxRows)] {
		line("td", row)
	}
	if len(rows) > MaxRows {
		line("td", []any{fmt.Sprintf("and %d more", len(rows)-MaxRows)})
	}
	return "<table>" + text.String() + "</table>"
}

// Fit joins the blocks that have room in so many bytes, each with a blank line after it, and counts the others.
func Fit(blocks []string, room int) (text string, dropped int) {
	var kept strings.Builder
	for _, block := range blocks {
		switch {
		case block == "":
		case kept.Len()+len(block)+2 > room:
			dropped++
		default:
			kept.WriteString(block + "\n\n")
		}
	}
	return kept.String(), dropped
}
