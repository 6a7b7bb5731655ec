package pyscan

import (
	"cmp"
	"unicode/utf8"
)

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
	at = line.Start
	for {
		at = skipUntil(text, at, &structural)
		if at == len(text) || text[at] == '\n' && len(open) == 0 {
			break
		}
		c := text[at]
		switch c {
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
			opener := text[open[len(open)-1]]
			if closer(opener) != c {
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
				return line, errorAt(at,
					"a backslash must end its line and have another line after it; remove it, or what follows it")
			}
			at += 2
		default:
			r, size := utf8.DecodeRune(text[at:])
			if !isNameRune(r) {
				return line, errorAt(at, "%q (%U) is not allowed outside strings and comments; retype it in ASCII",
					r, r)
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
	for at+4 <= len(text) && string(text[at:at+4]) == "    " { // the usual case, a level at a time
		at, column = at+4, column+4
	}
	continued := 0 // of an indentation that backslashes split, the first part that is not empty counts
	for ; at < len(text); at++ {
		c := text[at]
		switch {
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
