package markdown_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardline/shardline/internal/output/markdown"
)

func TestASpanStaysTextWithinASentence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		untrusted := "a" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "pieces"), "")
		source := "See " + markdown.Span(untrusted) + " *after*"
		if structure, _ := shown(t, source); !slices.Equal(structure, []string{"p", "code", "em"}) {
			t.Errorf("%q makes the elements %v", source, structure)
		}
		if strings.ContainsAny(source, "\r\n") || strings.Contains(source, "@someone") {
			t.Errorf("a bot could find a command or mention in %q", source)
		}
	})
}
