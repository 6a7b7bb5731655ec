package chatops

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/suggest"
	"github.com/shardline/shardline/workflows"
)

// A command is a line of a comment that is meant for shardline.
type command struct {
	// word is the name as it was typed, in lower case and without the slash.
	word string
	// name is one of [config.CommandNames], or "" for a near miss.
	name string
	// meant is the name that a near miss resembles.
	meant string
	args  []string
	// unread is set, and name is "", in a comment that is nested too deeply to tell a command from a quote.
	unread bool
}

// maxNesting bounds the quotes and lists within each other, whose parsing takes quadratic time.
const maxNesting = 50

func (c command) equal(other command) bool {
	return c.word == other.word && slices.Equal(c.args, other.args)
}

// parse returns a comment's commands and near misses. names is as from [config.Commands.Names].
func parse(body string, names map[string]string) []command {
	body = strings.Map(visible, strings.ReplaceAll(body, "\r\n", "\n"))
	if !strings.Contains(body, "/") {
		return nil
	}
	if lines := strings.Split(body, "\n"); slices.ContainsFunc(lines, tooDeep) {
		if len(commandsOn(lines, names)) == 0 {
			return nil
		}
		return []command{{unread: true}}
	}
	return commandsOn(slashLines([]byte(body)), names)
}

var containerMarks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t])*`) })

func tooDeep(line string) bool {
	return len(strings.Fields(strings.ReplaceAll(containerMarks().FindString(line), ">", " > "))) > maxNesting
}

func commandsOn(lines []string, names map[string]string) []command {
	var commands []command
	for _, line := range lines {
		line, slashed := strings.CutPrefix(strings.TrimSpace(strings.ReplaceAll(line, "\t", " ")), "/")
		if !slashed {
			continue
		}
		line, _, _ = strings.Cut(line, "<!--")
		word, rest, _ := strings.Cut(line, " ")
		c := command{word: strings.ToLower(word)}
		if c.name = names[c.word]; c.name == "" {
			c.meant = resembled(c.word, names)
		}
		if c.name != "" || c.meant != "" {
			c.args, _ = workflows.SplitList(strings.ReplaceAll(rest, "`", " ")) // one line cannot be malformed
			commands = append(commands, c)
		}
	}
	return commands
}

// resembled returns the name that word is a slip for, or "". Short words are left to other bots.
func resembled(word string, names map[string]string) string {
	const longName, longestSlip, mostEdits = 7, 64, 2
	if word == "rerun-stage" { // SGLang's users still type it
		return config.RerunTestCommand
	}
	if len(word) < longName || len(word) > longestSlip {
		return ""
	}
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool { return len(name) < longName })
	if nearest, edits := suggest.Nearest(word, known); edits <= mostEdits && strings.Contains(word+nearest, "-") && word[0] == nearest[0] {
		return nearest
	}
	for _, name := range known {
		if strings.HasPrefix(word, name) || strings.HasPrefix(name, word+"-") {
			return name
		}
	}
	return ""
}

// slashLines returns the lines that begin with a slash and are the writer's own running text.
func slashLines(source []byte) []string {
	var lines []string
	var openQuotes int
	_ = ast.Walk(markdownParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Blockquote, *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.HTMLBlock:
			openQuotes = countQuotes(openQuotes, slices.Concat(node.Lines().Value(source), closure(node, source)))
		case *ast.RawHTML:
			openQuotes = countQuotes(openQuotes, node.Segments.Value(source))
		case *ast.Text:
			if start := node.Segment.Start; openQuotes == 0 && node.Segment.Len() > 0 && source[start] == '/' && startsLine(source, start) {
				line, _, _ := bytes.Cut(source[start:], []byte("\n"))
				lines = append(lines, string(line))
			}
		}
		return ast.WalkContinue, nil
	})
	return lines
}

// markdownParser knows no emphasis and no links: they quote nothing, and take quadratic time on unpaired brackets.
func markdownParser() parser.Parser {
	blocks := parser.DefaultBlockParsers()
	for i, block := range blocks {
		if p := block.Value.(parser.BlockParser); slices.Contains(p.Trigger(), '<') {
			blocks[i].Value = closedHTML{p}
		}
	}
	return parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1), util.Prioritized(parser.NewRawHTMLParser(), 2)),
	)
}

// closedHTML leaves to the paragraphs the HTML blocks that run on to the next blank line. The line below a pasted
// <img> or a </details> would otherwise be swallowed, command and all.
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

// visible drops the characters that nobody sees, and makes spaces and line ends plain.
func visible(r rune) rune {
	switch {
	case r == '\n' || r == '\r':
		return '\n'
	case r == '\t':
		return r
	case unicode.IsSpace(r):
		return ' '
	case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return -1
	}
	return r
}

func startsLine(source []byte, at int) bool {
	before := bytes.TrimRight(source[:at], " \t")
	return len(before) == 0 || before[len(before)-1] == '\n'
}

func closure(block *ast.HTMLBlock, source []byte) []byte {
	if !block.HasClosure() {
		return nil
	}
	return block.ClosureLine.Value(source)
}

var quoteTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)<!--.*?-->|<(/?)(blockquote|pre|code)[\s>]`)
})

// countQuotes follows the HTML elements that quote text, since Markdown goes on inside them.
func countQuotes(open int, html []byte) int {
	for _, tag := range quoteTag().FindAllSubmatch(html, -1) {
		if len(tag[1]) > 0 {
			open = max(open-1, 0)
		} else if len(tag[2]) > 0 {
			open++
		}
	}
	return open
}
