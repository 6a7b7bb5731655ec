package workflows

import (
	"encoding/csv"
	"slices"
	"strings"
)

// JoinList writes a list as one input: spaces between the items, and double quotes around an item that has any.
func JoinList(items []string) string {
	var text strings.Builder
	writer := csv.NewWriter(&text)
	writer.Comma = ' '
	_ = writer.WriteAll([][]string{items}) // a Builder takes everything
	return strings.TrimSuffix(text.String(), "\n")
}

// SplitList is the inverse of [JoinList]. It also takes line breaks, and commas after the items.
func SplitList(input string) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(input))
	reader.Comma = ' '
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = true
	lines, err := reader.ReadAll()
	var items []string
	for _, item := range slices.Concat(lines...) {
		item = strings.Trim(item, ",\t")
		if item != "" {
			items = append(items, item)
		}
	}
	return items, err
}
