package pyscan

import (
	"bytes"
	"iter"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Kind is the sort of a token.
type Kind int

// The kinds of tokens.
const (
	Name Kind = iota + 1 // keywords too
	Number
	String
	Operator
	Group // a pair of brackets and all that is between them
)

// Token is a word of Python.
type Token struct {
	Kind   Kind
	Offset int    // in [Module.Text]
	Text   string // as written, but a name is normalised and a group has only its opening bracket
	Inside Code   // of a group
}

// Statement is a simple statement, or the header of a compound one without its colon. It is never empty.
type Statement struct {
	Code
	Indent int // greater than its header's, even on the same line; 0 at module level
}

// Statements returns the statements on some of the module's lines.
func (m *Module) Statements(lines ...Line) []Statement {
	var statements []Statement
	for _, line := range lines {
		t := tokenizer{text: m.Source(line), source: string(m.Source(line)), base: line.Start, nonASCII: line.nonASCII}
		code := t.tokens()
		indent := line.Indent
		if code.Starts("if", "elif", "else", "for", "while", "try", "except", "finally",
			"with", "def", "class", "async") {
			header, body, _ := code.Cut(":")
			statements = append(statements, Statement{header, indent})
			code = body
			indent++
		}
		for len(code) > 0 {
			var simple Code
			simple, code, _ = code.Cut(";")
			if len(simple) > 0 {
				statements = append(statements, Statement{simple, indent})
			}
		}
	}
	return statements
}

// Names yields each name and keyword in the module's code as it is written, much faster than Statements.
func (m *Module) Names() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, line := range m.Lines {
			text := m.Source(line)
			for at := skipBlank(text, 0); at < len(text); {
				kind, end := skipToken(text, at)
				if kind == Name && !yield(text[at:end]) {
					return
				}
				at = skipBlank(text, end)
			}
		}
	}
}

// tokenizer splits a logical line that nextLine has accepted.
type tokenizer struct {
	text     []byte
	source   string // the same, for all tokens to share
	base, at int    // where the line is in the module, and where we are in the line
	nonASCII bool
}

// tokens reads to the end of the line or past a closing bracket.
func (t *tokenizer) tokens() Code {
	var scratch [16]Token
	code := scratch[:0]
	for t.at = skipBlank(t.text, t.at); t.at < len(t.text); t.at = skipBlank(t.text, t.at) {
		start := t.at
		token := Token{Offset: t.base + start}
		token.Kind, t.at = skipToken(t.text, start)
		token.Text = t.source[start:t.at]
		switch token.Text {
		case ")", "]", "}":
			return append(Code(nil), code...)
		case "(", "[", "{":
			token.Kind = Group
			token.Inside = t.tokens()
		}
		if token.Kind == Name && t.nonASCII {
			token.Text = norm.NFKC.String(token.Text)
		}
		code = append(code, token)
	}
	return append(Code(nil), code...)
}

// skipBlank skips all that may stand between the tokens of a logical line.
func skipBlank(text []byte, at int) int {
	for at < len(text) {
		switch text[at] {
		case ' ', '\t', '\f', '\n', '\\':
			at++
		case '#':
			at = skipComment(text, at)
		default:
			return at
		}
	}
	return at
}

func skipToken(text []byte, at int) (Kind, int) {
	if isDigit(text[at]) || text[at] == '.' && at+1 < len(text) && isDigit(text[at+1]) {
		return Number, skipNumber(text, at)
	}
	end := skipName(text, at)
	if end < len(text) && (text[end] == '"' || text[end] == '\'') {
		if _, ok := parsePrefix(text[at:end]); ok {
			end, _ = skipString(text, end, 0)
			return String, end
		}
	}
	if end > at {
		return Name, end
	}
	end++
	if bytes.HasPrefix(text[at:], []byte("**")) {
		end++
	}
	if end < len(text) && text[end] == '=' && strings.ContainsRune("=!<>:+-*/%&|^@", rune(text[at])) {
		end++
	}
	return Operator, end
}

// skipNumber takes in any letters that follow, so that 10s is one bad number.
func skipNumber(text []byte, start int) int {
	hex := bytes.HasPrefix(text[start:], []byte("0x")) || bytes.HasPrefix(text[start:], []byte("0X"))
	at := skipName(text, start)
	for at < len(text) {
		exponent := !hex && (text[at] == '+' || text[at] == '-') && (text[at-1] == 'e' || text[at-1] == 'E')
		if text[at] != '.' && !exponent {
			break
		}
		at = skipName(text, at+1)
	}
	return at
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
