package triage

import (
	"regexp"
	"sync"
)

// pattern is a regular expression that is compiled on first use, so that the program starts quickly.
type pattern struct {
	expr   string
	regexp func() *regexp.Regexp
}

func newPattern(expr string) *pattern {
	return &pattern{expr, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })}
}

func (p *pattern) matches(s string) bool    { return p.regexp().MatchString(s) }
func (p *pattern) groups(s string) []string { return p.regexp().FindStringSubmatch(s) }
