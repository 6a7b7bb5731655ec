// Package pyscan reads Python source as CPython's tokenizer does, without running it.
//
// Reading has two steps, so that a whole test tree takes milliseconds. [Module.Load] only finds where
// each logical line starts and ends. [Module.Statements] then splits the few lines of interest into tokens.
// The grammar is not checked beyond strings, brackets, calls and literals.
package pyscan

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"unicode/utf8"
)

// Error is something that Python would refuse, or that cannot be known without running the file.
type Error struct {
	Offset  int // in [Module.Text]
	Message string
}

func (e *Error) Error() string { return e.Message }

func errorAt(offset int, format string, args ...any) *Error {
	return &Error{Offset: offset, Message: fmt.Sprintf(format, args...)}
}

// Line is a logical line: Text[Start:End], which brackets and backslashes may spread over several lines of the file.
type Line struct {
	Start, End int
	Indent     int
	nonASCII   bool // outside strings and comments
}

// Module is the outline of one source file. Loading another file into it reuses its memory.
type Module struct {
	Text  []byte // UTF-8 with LF line ends
	Lines []Line

	countedTo, newlines int // where LineNumber last stopped, and what it had counted
}

// Load outlines a file, whose bytes it may keep. After an error, always an [*Error], Lines holds the lines before it.
func (m *Module) Load(raw []byte) error {
	text, err := decode(raw)
	*m = Module{Text: text, Lines: m.Lines[:0]}
	for at := 0; err == nil && at < len(text) && len(m.Lines) <= maxTokens; {
		var line Line
		if line, err = nextLine(text, at); err == nil && line.End > line.Start {
			m.Lines = append(m.Lines, line)
		}
		at = line.End + 1
	}
	if err = cmp.Or(m.limitTokens(), err); err != nil {
		return err
	}
	return nil
}

// maxTokens bounds the memory and time that reading a module's statements can take.
const maxTokens = 250_000

// limitTokens drops the line that holds one token too many, and those after it.
func (m *Module) limitTokens() *Error {
	if len(m.Text) <= maxTokens {
		return nil
	}
	count := 0
	for i, line := range m.Lines {
		text := m.Source(line)
		for at := skipBlank(text, 0); at < len(text); at = skipBlank(text, at) {
			if count++; count > maxTokens {
				m.Lines = m.Lines[:i]
				return errorAt(line.Start+at, "the file has more than %d names, values and signs; split it, or move its data to another file", maxTokens)
			}
			_, at = skipToken(text, at)
		}
	}
	return nil
}

// LineNumber returns the line of the file, counted from 1, that holds an offset of Text.
func (m *Module) LineNumber(offset int) int {
	if offset >= m.countedTo {
		m.newlines += bytes.Count(m.Text[m.countedTo:offset], []byte("\n"))
	} else {
		m.newlines -= bytes.Count(m.Text[offset:m.countedTo], []byte("\n"))
	}
	m.countedTo = offset
	return m.newlines + 1
}

// Source returns a line's text.
func (m *Module) Source(line Line) []byte { return m.Text[line.Start:line.End] }

// Mentions reports whether a name in the line may contain word. Python normalises names, so any that is not ASCII may.
func (m *Module) Mentions(line Line, word string) bool {
	return line.nonASCII || bytes.Contains(m.Source(line), []byte(word))
}

// Mentioning returns the lines for which [Module.Mentions] holds, much faster than asking about each.
func (m *Module) Mentioning(word string) []Line {
	var lines []Line
	next := -1
	for _, line := range m.Lines {
		if next < line.Start {
			next = indexFrom(m.Text, line.Start, word)
		}
		if next < line.End || line.nonASCII {
			lines = append(lines, line)
		}
	}
	return lines
}

// Block returns Lines[first] and the lines indented under it.
func (m *Module) Block(first int) []Line {
	end := first + 1
	for end < len(m.Lines) && m.Lines[end].Indent > m.Lines[first].Indent {
		end++
	}
	return m.Lines[first:end]
}

// Keyword returns the word that a line starts with, looking past "async", and the word after that.
// It is the cheap way to find imports and definitions.
func (m *Module) Keyword(line Line) (keyword, name []byte) {
	keyword, rest := cutWord(m.Source(line))
	if string(keyword) == "async" {
		keyword, rest = cutWord(rest)
	}
	name, _ = cutWord(rest)
	return keyword, name
}

// StartsWithCall reports whether a line starts with a word and a parenthesis.
func (m *Module) StartsWithCall(line Line) bool {
	word, rest := cutWord(m.Source(line))
	return len(word) > 0 && len(rest) > 0 && rest[0] == '('
}

func cutWord(text []byte) (word, rest []byte) {
	end := skipName(text, 0)
	return text[:end], text[skipSpace(text, end):]
}

// Contains is [bytes.Contains], but faster for a word that starts with a common letter.
func Contains(text []byte, word string) bool {
	return word == "" || indexFrom(text, 0, word) < len(text)
}

// indexFrom returns where word next occurs at or after from, or the end of the text.
// It tries eight places at once by the word's two ends, since [bytes.Index] stops at every occurrence of the first letter.
func indexFrom(text []byte, from int, word string) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	last := len(word) - 1
	head, tail := ones*uint64(word[0]), ones*uint64(word[last])
	for ; from+last+8 <= len(text); from += 8 {
		window := text[from : from+last+8]
		differs := (binary.LittleEndian.Uint64(window) ^ head) | (binary.LittleEndian.Uint64(window[last:]) ^ tail)
		if hasZeroByte := (differs-ones)&^differs&highs != 0; hasZeroByte && bytes.Contains(window, []byte(word)) {
			break
		}
	}
	if i := bytes.Index(text[from:], []byte(word)); i >= 0 {
		return from + i
	}
	return len(text)
}

// maxNesting is CPython's own limit on open brackets.
const maxNesting = 200

// nextLine reads the logical line that begins at an offset. It is empty if it holds no code.
func nextLine(text []byte, at int) (Line, *Error) {
	var line Line
	line.Start, line.Indent = skipIndent(text, at)
	if line.Start < len(text) && text[line.Start] == '#' {
		line.Start = skipComment(text, line.Start)
	}
	var err *Error
	open := make([]int, 0, 16)
	for at = line.Start; ; {
		if at = skipUntil(text, at, &structural); at == len(text) || text[at] == '\n' && len(open) == 0 {
			break
		}
		switch c := text[at]; c {
		case '\n':
			at++
		case '(', '[', '{':
			if len(open) == maxNesting {
				return line, errorAt(at, "more than %d brackets are open; nest less deeply", maxNesting)
			}
			open = append(open, at)
			at++
		case ')', ']', '}':
			if len(open) == 0 {
				return line, errorAt(at, "%q closes nothing; remove it", c)
			}
			if opener := text[open[len(open)-1]]; closer(opener) != c {
				return line, errorAt(at, "%q cannot close %q; write %q first", c, opener, closer(opener))
			}
			open = open[:len(open)-1]
			at++
		case '"', '\'':
			at, err = skipString(text, at, 0)
		case '#':
			at = skipComment(text, at)
		case '\\':
			if at+2 >= len(text) || text[at+1] != '\n' {
				return line, errorAt(at, "a backslash must end its line and have another line after it; remove it, or what follows it")
			}
			at += 2
		default:
			r, size := utf8.DecodeRune(text[at:])
			if !isNameRune(r) {
				return line, errorAt(at, "%q (%U) is not allowed outside strings and comments; retype it in ASCII", r, r)
			}
			line.nonASCII = true
			at += size
		}
		if err != nil {
			return line, err
		}
	}
	if len(open) > 0 {
		last := open[len(open)-1]
		return line, errorAt(last, "%q is never closed; add %q", text[last], closer(text[last]))
	}
	line.End = at
	return line, nil
}

func closer(opener byte) byte {
	switch opener {
	case '(':
		return ')'
	case '[':
		return ']'
	}
	return '}'
}

// skipIndent returns where a line's code starts, and its column.
func skipIndent(text []byte, at int) (start, column int) {
	continued := 0                                             // of an indentation that backslashes split, the first part that is not empty counts
	for at+4 <= len(text) && string(text[at:at+4]) == "    " { // the usual case, a level at a time
		at, column = at+4, column+4
	}
	for ; at < len(text); at++ {
		switch c := text[at]; {
		case c == ' ':
			column++
		case c == '\t':
			column += 8 - column%8
		case c == '\f':
			column = 0
		case c == '\\' && at+2 < len(text) && text[at+1] == '\n':
			continued = cmp.Or(continued, column)
			at++
		default:
			return at, cmp.Or(continued, column)
		}
	}
	return at, 0
}
