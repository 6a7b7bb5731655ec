package triage

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
	"unicode"
)

// gram is the number of bytes that the sieve looks at in one step, and so the shortest clue that it can use.
const gram = 4

// pattern is a regular expression, compiled on first use.
type pattern struct {
	regexp func() *regexp.Regexp
	// clues are strings, one of which every match contains; none if there is no such list.
	clues func() []clue
}

func newPattern(expr string) *pattern {
	return &pattern{
		regexp: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) }),
		clues: sync.OnceValue(func() []clue {
			re, err := syntax.Parse(expr, syntax.Perl)
			if err != nil {
				panic(err) // ours are constants, and a project's were compiled
			}
			return clues(re)
		}),
	}
}

func (p *pattern) matches(s string) bool    { return p.regexp().MatchString(s) }
func (p *pattern) groups(s string) []string { return p.regexp().FindStringSubmatch(s) }

type clue struct {
	text    []byte
	anyCase bool
	pattern *pattern // set by the sieve
}

func (c clue) begins(text []byte) bool {
	text = text[:min(len(text), len(c.text))]
	return bytes.Equal(text, c.text) || c.anyCase && bytes.EqualFold(text, c.text)
}

func clues(re *syntax.Regexp) []clue {
	var found []clue
	switch re.Op {
	case syntax.OpLiteral:
		c := clue{text: []byte(string(re.Rune)), anyCase: re.Flags&syntax.FoldCase != 0}
		// The hash knows only ASCII's cases, and the replacement character also matches any invalid byte.
		unsafe := slices.ContainsFunc(re.Rune, func(r rune) bool {
			return r == unicode.ReplacementChar || c.anyCase && r > unicode.MaxASCII && unicode.SimpleFold(r) != r
		})
		if len(c.text) >= gram && !unsafe {
			found = []clue{c}
		}
	case syntax.OpCapture, syntax.OpPlus:
		found = clues(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if c := clues(sub); shortest(c) > shortest(found) {
				found = c
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			c := clues(sub)
			if c == nil {
				return nil
			}
			found = append(found, c...)
		}
	}
	return found
}

func shortest(clues []clue) int {
	if clues == nil {
		return 0
	}
	return len(slices.MinFunc(clues, func(a, b clue) int { return len(a.text) - len(b.text) }).text)
}

// sieve finds, in one pass, the places where any of many patterns may match.
// Go's regular expressions are far too slow to see every line.
type sieve struct {
	starts   [1 << 16]bool // by hash of a clue's first bytes
	clues    map[uint16][]clue
	clueless []*pattern // these may match any line
}

func newSieve(patterns []*pattern) *sieve {
	s := &sieve{clues: map[uint16][]clue{}}
	for _, p := range patterns {
		if p.clues() == nil {
			s.clueless = append(s.clueless, p)
		}
		for _, c := range p.clues() {
			c.pattern = p
			h := hash(c.text)
			s.starts[h], s.clues[h] = true, append(s.clues[h], c)
		}
	}
	return s
}

// hash ignores the bit that tells ASCII's cases apart.
func hash(b []byte) uint16 {
	return uint16((binary.LittleEndian.Uint32(b) | 0x20202020) * 2654435761 >> 16)
}

// scan calls found with the place and pattern of each clue in text, until it returns false.
func (s *sieve) scan(text []byte, found func(at int, p *pattern) bool) {
	for at := s.skip(text, 0); at+gram <= len(text); at = s.skip(text, at+1) {
		for _, c := range s.clues[hash(text[at:])] {
			if c.begins(text[at:]) && !found(at, c.pattern) {
				return
			}
		}
	}
}

// skip is the hot loop: it returns the first place from at on where a clue may start.
func (s *sieve) skip(text []byte, at int) int {
	for at+gram <= len(text) && !s.starts[hash(text[at:at+gram])] {
		at++
	}
	return at
}

// first returns the first place where a pattern may match, or -1.
func (s *sieve) first(text []byte) int {
	if s.clueless != nil {
		return 0
	}
	first := -1
	s.scan(text, func(at int, _ *pattern) bool {
		first = at
		return false
	})
	return first
}

// candidates returns the patterns that may match text.
func (s *sieve) candidates(text []byte) []*pattern {
	patterns := slices.Clone(s.clueless)
	s.scan(text, func(_ int, p *pattern) bool {
		if !slices.Contains(patterns, p) {
			patterns = append(patterns, p)
		}
		return true
	})
	return patterns
}
