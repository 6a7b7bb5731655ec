// Package render shows plans, verdicts, progress and the other results of commands to people.
package render

import (
	"fmt"
	"io"
	"math"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"github.com/jedib0t/go-pretty/v6/table"
)

// Plain makes untrusted text one line that cannot steer a terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

// Snip cuts a line after so many characters. Those of no width count, since they take room in a page too.
func Snip(line string, characters int) string {
	if short := fmt.Sprintf("%.*s", characters, line); len(short) < len(line) {
		return short + "…"
	}
	return line
}

// Duration formats seconds to about the precision that a person cares for.
func Duration(seconds float64) string {
	switch whole := int(math.Round(seconds)); {
	case seconds < 9.95:
		return fmt.Sprintf("%.1fs", seconds)
	case whole < 60:
		return fmt.Sprintf("%ds", whole)
	case whole < 3600:
		return fmt.Sprintf("%dm%02ds", whole/60, whole%60)
	default:
		return fmt.Sprintf("%dh%02dm", whole/3600, whole/60%60)
	}
}

// Count returns "1 test" or "2 tests".
func Count(n int, noun string) string {
	return english.Plural(n, noun, "")
}

// NewTable returns a table in the style that all commands share. Its Render method writes it to w.
func NewTable(w io.Writer, header ...any) table.Writer {
	t := table.NewWriter()
	t.SetOutputMirror(w)
	t.Style().Options = table.OptionsNoBordersAndSeparators
	t.Style().Box.PaddingLeft, t.Style().Box.PaddingRight = "", "  "
	t.SuppressTrailingSpaces()
	t.AppendHeader(header)
	return t
}

// Palette colours text if it is true.
type Palette bool

// Bad marks what makes a result red.
func (p Palette) Bad(text string) string { return p.paint("1;31", text) }

// Good marks a pass.
func (p Palette) Good(text string) string { return p.paint("32", text) }

// Odd marks what deserves a look and does not block.
func (p Palette) Odd(text string) string { return p.paint("33", text) }

func (p Palette) paint(code, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
