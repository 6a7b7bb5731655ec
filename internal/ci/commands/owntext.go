package commands

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// slashLines returns the lines that begin with a slash and are the writer's own text: not quoted, and not code.
func slashLines(source []byte) []string {
	var lines []string
	var openQuotes int
	document := markdownParser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Blockquote, *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.HTMLBlock:
			html := node.Lines().Value(source)
			if node.HasClosure() {
				html = append(html, node.ClosureLine.Value(source)...)
			}
			openQuotes = countQuotes(openQuotes, html)
		case *ast.RawHTML:
			openQuotes = countQuotes(openQuotes, node.Segments.Value(source))
		case *ast.Text:
			start := node.Segment.Start
			if openQuotes == 0 && node.Segment.Len() > 0 && source[start] == '/' && startsLine(source, start) {
				line, _, _ := bytes.Cut(source[start:], []byte("\n"))
				lines = append(lines, string(line))
			}
		}
		return ast.WalkContinue, nil
	})
	return lines
}

// markdownParser knows no emphasis and no links: they quote nothing, and take quadratic time on unpaired brackets.
var markdownParser = sync.OnceValue(func() parser.Parser {
	blocks := parser.DefaultBlockParsers()
	for i, block := range blocks {
		p := block.Value.(parser.BlockParser)
		if slices.Contains(p.Trigger(), '<') {
			blocks[i].Value = closedHTML{p}
		}
	}
	return parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewRawHTMLParser(), 2),
		),
	)
})

// closedHTML accepts only the HTML blocks that end with a closing tag. The others run on to the next blank line, and
// would hide a command on the line below a pasted <img> or a </details>.
type closedHTML struct{ parser.BlockParser }

func (p closedHTML) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, position := reader.Position()
	node, state := p.BlockParser.Open(parent, reader, pc)
	if block, ok := node.(*ast.HTMLBlock); ok && block.HTMLBlockType >= ast.HTMLBlockType6 {
		reader.SetPosition(line, position)
		return nil, parser.NoChildren
	}
	return node, state
}

func startsLine(source []byte, at int) bool {
	before := bytes.TrimRight(source[:at], " \t")
	return len(before) == 0 || before[len(before)-1] == '\n'
}

var quoteTag = regexp.MustCompile(`(?is)<!--.*?-->|<(/?)(blockquote|pre|code)[\s>]`)

// countQuotes follows the HTML elements that quote text, since Markdown goes on inside them.
func countQuotes(open int, html []byte) int {
	for _, tag := range quoteTag.FindAllSubmatch(html, -1) {
		if len(tag[1]) > 0 {
			open = max(open-1, 0)
		} else if len(tag[2]) > 0 {
			open++
		}
	}
	return open
}
