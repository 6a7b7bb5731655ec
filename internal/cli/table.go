package cli

import (
	"fmt"

	"github.com/jedib0t/go-pretty/v6/table"
)

// printTable writes rows in aligned columns, with no borders, to standard output.
func (a *app) printTable(header table.Row, rows []table.Row) {
	writer := table.NewWriter()
	writer.Style().Options = table.OptionsNoBordersAndSeparators
	writer.Style().Box.PaddingLeft, writer.Style().Box.PaddingRight = "", "  "
	writer.SuppressTrailingSpaces()
	writer.AppendHeader(header)
	writer.AppendRows(rows)
	fmt.Fprintln(a.stdout, writer.Render())
}
