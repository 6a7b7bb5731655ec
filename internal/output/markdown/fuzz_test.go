package markdown

import (
	"strings"
	"testing"
)

func FuzzTextStaysText(f *testing.F) {
	f.Add("</code>\r\n\n/rerun-failed-ci @ann [a](b) <!-- shardline:ledger \x1b[31m\"")
	f.Fuzz(func(t *testing.T, text string) {
		if got := string(Text(text)); strings.ContainsAny(got, "<>\"@\r\n\x1b") || strings.Contains(got, "](") {
			t.Errorf("%q", got)
		}
	})
}
