// Package pyscan reads Python source as CPython's tokenizer does, without running it.
//
// Reading has two phases, so that a whole test tree takes milliseconds. [Module.Load] only finds where
// each logical line starts and ends. [Module.Statements] then splits the few lines of interest into tokens.
// The grammar is not checked beyond strings, brackets, calls and literals.
package pyscan

import (
	"bytes"
	"cmp"
	"fmt"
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
		line, err = nextLine(text, at)
		if err == nil && line.End > line.Start {
			m.Lines = append(m.Lines, line)
		}
		at = line.End + 1
	}
	err = cmp.Or(m.limitTokens(), err)
	if err != nil {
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
			count++
			if count > maxTokens {
				m.Lines = m.Lines[:i]
				return errorAt(line.Start+at,
					"the file has more than %d names, values and signs; split it, or move its data to another file",
					maxTokens)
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
