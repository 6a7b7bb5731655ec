package gate

import (
	"testing"
)

func FuzzMinBase(f *testing.F) {
	f.Add("Driver upgrade.\r\nMIN_BASE_SHA: 1234567\r\nMIN_BASE_SHA: none")
	f.Fuzz(func(t *testing.T, body string) {
		const commit = "0123456789abcdef0123456789abcdef01234567"
		if got := MinBase(WithMinBase(body, commit)); got != commit {
			t.Errorf("after setting it: %q", got)
		}
		if got := MinBase(WithMinBase(body, "")); got != "" {
			t.Errorf("after removing it: %q", got)
		}
	})
}
