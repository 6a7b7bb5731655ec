package markdown

import (
	"strings"
	"unicode"

	"github.com/shardline/shardline/internal/output/format"
)

// Span shows untrusted text as a code span on one line, in which no mention, link, markup or command works.
// Use it within a sentence of Markdown, where GitHub would still read the Markdown inside a [Code].
func Span(text string) string {
	const longest = 600
	line := format.Snip(strings.Join(strings.Fields(strings.Map(Visible, text)), " "), longest)
	return "`" + strings.NewReplacer("`", "'", "@", "@\u200b", "<!--", "<!\u200b--").Replace(line) + "`"
}

// SpanList shows the first few of some untrusted items as a Markdown list.
func SpanList(items []string) string {
	const shown = 15
	var lines []string
	for _, item := range items {
		lines = append(lines, "- "+Span(item))
	}
	return strings.Join(format.FirstFew(lines, shown, "- and %d more"), "\n")
}

// Visible is for [strings.Map]. It drops the characters that nobody sees, and makes spaces and line ends plain.
func Visible(r rune) rune {
	switch {
	case r == '\n' || r == '\r':
		return '\n'
	case r == '\t':
		return r
	case unicode.IsSpace(r):
		return ' '
	case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return -1
	}
	return r
}
