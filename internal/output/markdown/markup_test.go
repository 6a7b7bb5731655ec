package markdown_test

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/markdown"
)

// blocks puts a text in each place that takes one.
var blocks = map[string]func(text string) string{
	"heading":   markdown.Heading,
	"paragraph": markdown.Paragraph,
	"code":      func(text string) string { return markdown.Line(markdown.Code(text)) },
	"label": func(text string) string {
		return markdown.Line(markdown.Link(markdown.Text(text), "https://example.com"))
	},
	"address":      func(text string) string { return markdown.Line(markdown.Link("", text)) },
	"preformatted": func(text string) string { return markdown.Preformatted([]string{text}) },
	"title":        func(text string) string { return markdown.Folded(text, markdown.Paragraph("")) },
	"header":       func(text string) string { return markdown.Table([]any{text}, [][]any{{""}}) },
	"cell":         func(text string) string { return markdown.Table([]any{""}, [][]any{{text}}) },
}

var pieces = []string{
	"a", "测试", " ", "    ", "\t", "\n", "\n\n", "\r", "\x00", "\x1b[2J", "\u202e", "\\", "&", "&lt;", "&#10;", `"`, "'", "|", "`", "```", "~~~",
	"**b**", "_i_", "~~s~~", "# h", "> q", "- [ ] t", "---", "[l](u)", "![i](u)", "[r]: u", "<u>", "<https://example.com>", "www.example.com",
	"<script>", "<!--", "-->", "</p>", "</code>", "</pre>", "</td></table>", "</summary></details>", `" onclick="`, "@someone", "/rerun-failed-ci",
}

type fataler interface{ Fatalf(string, ...any) }

// shown renders GitHub's Markdown with raw HTML allowed. It returns the page's elements and attributes, and its text.
func shown(t fataler, source string) (structure []string, text string) {
	var page strings.Builder
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := markdown.Convert([]byte(source), &page); err != nil {
		t.Fatalf("%v", err)
	}
	for decoder := xml.NewDecoder(strings.NewReader(strings.TrimSuffix(page.String(), "\n"))); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return structure, text
		} else if err != nil {
			t.Fatalf("%v in %s", err, page.String())
		}
		switch token := token.(type) {
		case xml.StartElement:
			structure = append(structure, token.Name.Local)
			for _, attribute := range token.Attr {
				structure, text = append(structure, attribute.Name.Local+"="), text+attribute.Value
			}
		case xml.CharData:
			text += string(token)
		}
	}
}

func TestUntrustedTextStaysText(t *testing.T) {
	const harmless, after = "HARMLESS", "\n\n*after*"
	for name, block := range blocks {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			untrusted := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "pieces"), "")
			source := block(untrusted)
			if strings.ContainsAny(source, "\r\n@") || strings.Contains(source, "](") {
				t.Errorf("a bot could find a command, mention or link in %q", source)
			}
			wantStructure, wantText := shown(t, block(harmless)+after)
			structure, text := shown(t, source+after)
			if !slices.Equal(structure, wantStructure) {
				t.Errorf("%q makes the elements %v, want %v", source, structure, wantStructure)
			}
			if want := strings.Replace(wantText, harmless, format.Plain(untrusted), 1); text != want {
				t.Errorf("%q reads %q, want %q", source, text, want)
			}
		}))
	}
}

func TestPreformattedKeepsEmptyLinesWithinItsBlock(t *testing.T) {
	structure, text := shown(t, markdown.Preformatted([]string{"a", "", "# b"}))
	if diff := cmp.Diff([]any{[]string{"div", "pre"}, "a\n\n# b"}, []any{structure, text}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestALongTableSaysWhatItLeavesOut(t *testing.T) {
	table := markdown.Table([]any{"Test"}, slices.Repeat([][]any{{markdown.Code("a")}}, markdown.MaxRows+2))
	if rows := strings.Count(table, "<td><code>a</code></td>"); rows != markdown.MaxRows || !strings.Contains(table, "and 2 more") {
		t.Errorf("%d rows, ending in %s", rows, table[len(table)-60:])
	}
}

func TestNothingIsShownOfNothing(t *testing.T) {
	if got := markdown.Folded("Title", markdown.Table([]any{"Test"}, nil)); got != "" {
		t.Errorf("an empty table, folded, is %q", got)
	}
	if got := markdown.Link("label", ""); got != "label" {
		t.Errorf("a link without an address is %q", got)
	}
}
