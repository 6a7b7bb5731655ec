package doctor

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzUses(f *testing.F) {
	f.Add("jobs: {a: {steps: [{uses: actions/checkout@v6}, {uses: ./x}, {uses: 'a.b/[c]/d@*'}]}}")
	f.Fuzz(func(t *testing.T, text string) {
		for _, uses := range usesIn(text) {
			if action := parseUses(uses); !strings.HasPrefix(uses, action.owner) {
				t.Errorf("%q is read as %+v", uses, action)
			}
			if uses != strings.TrimSpace(uses) || !utf8.ValidString(uses) {
				continue
			}
			if _, blockedBy := matchPatterns([]string{"*", "!" + uses}, uses); blockedBy == "" {
				t.Errorf("%q does not match itself", uses)
			}
		}
	})
}
