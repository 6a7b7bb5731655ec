package triage

import (
	"bytes"
	"slices"
	"strings"
)

// appendPlain appends whole lines without their colour codes, and with "\n" for "\r\n" and for a progress bar's "\r".
// The libraries that do this use regular expressions, which would be most of the reader's time.
func appendPlain(dst, src []byte) []byte {
	start := len(dst)
	for len(src) > 0 {
		var text []byte
		text, src, _ = bytes.Cut(src, []byte("\x1b["))
		dst = append(dst, text...)
		for len(src) > 0 && src[0] >= ' ' && src[0] < '@' {
			src = src[1:]
		}
		if len(src) > 0 && src[0] >= '@' && src[0] <= '~' {
			src = src[1:]
		}
	}
	out, rest := dst[:start], dst[start:]
	for {
		text, after, found := bytes.Cut(rest, []byte("\r"))
		out = append(out, text...)
		rest = after
		if !found {
			return out
		}
		if len(rest) == 0 || rest[0] != '\n' {
			out = append(out, '\n')
		}
	}
}

func shorten(text []byte) []byte {
	if len(text) <= maxLine {
		return text
	}
	return slices.Concat(text[:maxLine/2], []byte(" … "), text[len(text)-maxLine/2:])
}

// line is one line of output.
type line struct {
	text       string
	before     []byte     // the output that precedes it; valid only while the line is being read
	candidates []*pattern // those that the prefilter did not rule out
}

// match returns the groups of a pattern in the line, or nil.
func (l line) match(p *pattern) []string {
	if !slices.Contains(l.candidates, p) {
		return nil
	}
	return p.groups(l.text)
}

// previous returns the last line before this one that is not blank.
func (l line) previous() string {
	return strings.Join(lastLines(l.before, 1), "")
}

// lastLines returns up to n lines from the end of text, leaving out blank ones.
func lastLines(text []byte, n int) []string {
	var lines []string
	for len(lines) < n {
		text = bytes.TrimRight(text, " \t\n")
		if len(text) == 0 {
			break
		}
		start := bytes.LastIndexByte(text, '\n') + 1
		lines = append(lines, string(shorten(text[start:])))
		text = text[:start]
	}
	slices.Reverse(lines)
	return lines
}
