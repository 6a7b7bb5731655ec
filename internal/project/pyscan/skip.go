package pyscan

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// byteSet tells in one load whether a byte is of interest.
type byteSet [256]bool

var (
	structural = setOf("\n()[]{}'\"#\\", true)
	inString   = setOf("\n'\"\\{", false)
	inName     = setOf("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", true)
)

func setOf(members string, nonASCII bool) (set byteSet) {
	for c := utf8.RuneSelf; c < len(set); c++ {
		set[c] = nonASCII
	}
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// isNameRune reports whether a character beyond ASCII may be part of a name.
func isNameRune(r rune) bool {
	return unicode.In(r, unicode.L, unicode.Nl, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc,
		unicode.Other_ID_Start, unicode.Other_ID_Continue)
}

// Each skip function takes the offset at which something starts, and returns the offset after it.

func skipUntil(text []byte, at int, stop *byteSet) int {
	for i, c := range text[at:] {
		if stop[c] {
			return at + i
		}
	}
	return len(text)
}

func skipName(text []byte, at int) int {
	for at < len(text) && inName[text[at]] {
		at++
	}
	return at
}

func skipSpace(text []byte, at int) int {
	for at < len(text) && (text[at] == ' ' || text[at] == '\t' || text[at] == '\f') {
		at++
	}
	return at
}

func skipComment(text []byte, at int) int {
	length := bytes.IndexByte(text[at:], '\n')
	if length >= 0 {
		return at + length
	}
	return len(text)
}

// prefix is what the letters before a quote say about the string.
type prefix struct{ raw, bytes, formatted bool }

// parsePrefix reports false for a word that is no prefix, such as the keyword in `if"a"in b`.
func parsePrefix(word []byte) (p prefix, ok bool) {
	if len(word) > 2 {
		return p, false
	}
	for _, letter := range word {
		switch letter | ('a' - 'A') {
		case 'r':
			p.raw = true
		case 'b':
			p.bytes = true
		case 'f', 't':
			p.formatted = true
		case 'u':
		default:
			return prefix{}, false
		}
	}
	if len(word) == 2 && (!p.raw || p.bytes == p.formatted) {
		return prefix{}, false
	}
	return p, true
}

// quoting describes how a string is written.
type quoting struct {
	prefix
	mark  byte // ' or "
	width int  // 1 or 3 marks
}

// quotingAt describes the string whose first quote is at an offset.
func quotingAt(text []byte, at int) quoting {
	q := quoting{mark: text[at], width: 1}
	if isTriple(text, at) {
		q.width = 3
	}
	start := at
	for start > 0 && inName[text[start-1]] {
		start--
	}
	if start < at {
		q.prefix, _ = parsePrefix(text[start:at])
	}
	return q
}

func isTriple(text []byte, at int) bool {
	return at+2 < len(text) && text[at+1] == text[at] && text[at+2] == text[at]
}

// skipString skips from a string's first quote. Depth counts the f-string fields that are open around it.
func skipString(text []byte, start, depth int) (int, *Error) {
	q := quotingAt(text, start)
	for at := start + q.width; at < len(text); {
		at = skipUntil(text, at, &inString)
		if at == len(text) || text[at] == '\n' && q.width == 1 {
			break
		}
		c := text[at]
		switch {
		case c == q.mark && (q.width == 1 || isTriple(text, at)):
			return at + q.width, nil
		case c == '\\':
			at = skipEscape(text, at, q.prefix)
		case c != '{' || !q.formatted:
			at++
		case at+1 < len(text) && text[at+1] == '{':
			at += 2
		default:
			var err *Error
			at, err = skipField(text, at, q, depth+1)
			if err != nil {
				return at, err
			}
		}
	}
	return start, errorAt(start, "this string is never closed; end it with %s", string(text[start:start+q.width]))
}

func skipEscape(text []byte, at int, p prefix) int {
	switch {
	case p.formatted && !p.raw && bytes.HasPrefix(text[at:], []byte(`\N{`)):
		return at + 3
	case p.formatted && at+1 < len(text) && (text[at+1] == '{' || text[at+1] == '}'):
		return at + 1 // a backslash does not escape a brace
	}
	return at + 2
}

// skipField skips a {field} of an f-string. Since Python 3.12 it holds any code, with any quotes and comments.
func skipField(text []byte, start int, q quoting, depth int) (int, *Error) {
	if depth > maxNesting {
		return start, errorAt(start, "f-strings are nested too deeply")
	}
	var err *Error
	brackets, inFormat := 0, false // the format is the plain text after the colon
	for at := start + 1; at < len(text) && err == nil; {
		c := text[at]
		switch {
		case c == '}' && brackets == 0:
			return at + 1, nil
		case inFormat && c == '{':
			at, err = skipField(text, at, q, depth+1)
		case inFormat && c == '\\':
			at = skipEscape(text, at, q.prefix)
		case inFormat && c == q.mark && (q.width == 1 || isTriple(text, at)):
			at = len(text)
		case inFormat:
			at++
		case c == '"' || c == '\'':
			at, err = skipString(text, at, depth)
		case c == '#':
			at = skipComment(text, at)
		default:
			switch c {
			case '(', '[', '{':
				brackets++
			case ')', ']', '}':
				brackets--
			case ':':
				inFormat = brackets == 0
			}
			at++
		}
	}
	return start, errorAt(start, `this f-string's "{" is never closed; add "}", or write "{{" for a brace`)
}
