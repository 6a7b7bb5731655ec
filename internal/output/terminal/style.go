// Package terminal shows plans, verdicts, progress and the other results of commands to people.
package terminal

import (
	"io"

	"github.com/jedib0t/go-pretty/v6/table"
)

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
