package triage

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode"

	"github.com/coregx/ahocorasick"
)

// minLiteral is the length of the shortest literal that rules out enough lines to be of use.
const minLiteral = 4

// prefilter searches a line for the literal text of many patterns at once.
// Go's regular expressions are far too slow to try on every line.
type prefilter struct {
	search   *ahocorasick.Automaton // for the literals in lower case
	literals []literal
	always   []*pattern // those without a required literal
}

type literal struct {
	text    []byte
	anyCase bool
	pattern *pattern
}

func newPrefilter(patterns []*pattern) *prefilter {
	f := &prefilter{}
	builder := ahocorasick.NewBuilder()
	for _, p := range patterns {
		re, _ := syntax.Parse(p.expr, syntax.Perl) // ours are constants, and a project's were compiled
		literals := requiredLiterals(re)
		if literals == nil {
			f.always = append(f.always, p)
		}
		for _, l := range literals {
			l.pattern = p
			f.literals = append(f.literals, l)
			builder.AddPattern(toLower(slices.Clone(l.text)))
		}
	}
	f.search, _ = builder.Build() // it fails only without literals, and the built-in patterns have some
	return f
}

// candidates returns the patterns that may match text.
func (f *prefilter) candidates(text []byte) []*pattern {
	patterns := slices.Clip(f.always)
	if len(text) < minLiteral {
		return patterns
	}
	lower := toLower(append(make([]byte, 0, 256), text...)) // most lines fit, and then need no allocation
	for _, match := range f.search.FindAllOverlapping(lower) {
		l := f.literals[match.PatternID]
		if l.anyCase || bytes.HasPrefix(text[match.Start:], l.text) {
			patterns = append(patterns, l.pattern)
		}
	}
	return patterns
}

// toLower changes text in place. It changes only ASCII letters, so every byte keeps its position.
func toLower(text []byte) []byte {
	for i, b := range text {
		if 'A' <= b && b <= 'Z' {
			text[i] = b + 'a' - 'A'
		}
	}
	return text
}

// requiredLiterals returns texts of which every match of re contains one, or nil if there are no such texts.
func requiredLiterals(re *syntax.Regexp) (found []literal) {
	switch re.Op {
	case syntax.OpLiteral:
		l := literal{text: []byte(string(re.Rune)), anyCase: re.Flags&syntax.FoldCase != 0}
		// The search knows only ASCII's cases, and the replacement character also matches any invalid byte.
		unsearchable := func(r rune) bool {
			return r == unicode.ReplacementChar || l.anyCase && r > unicode.MaxASCII && unicode.SimpleFold(r) != r
		}
		if len(l.text) >= minLiteral && !slices.ContainsFunc(re.Rune, unsearchable) {
			return []literal{l}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return requiredLiterals(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			literals := requiredLiterals(part)
			if shortest(literals) > shortest(found) {
				found = literals
			}
		}
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			literals := requiredLiterals(choice)
			if literals == nil {
				return nil
			}
			found = append(found, literals...)
		}
	}
	return found
}

func shortest(literals []literal) int {
	if literals == nil {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b literal) int { return len(a.text) - len(b.text) }).text)
}
