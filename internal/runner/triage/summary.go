package triage

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const maxCases = 20

// Only a line that stands by itself is a summary: an indented or prefixed one is quoted from another run.
var (
	unittestRan    = newPattern(`^Ran (\d+) tests? in \d+\.\d+s$`)
	unittestFailed = newPattern(`^FAILED \((?:failures|errors|skipped|expected failures|unexpected successes)=\d+.*\)$`)
	unittestOK     = newPattern(`^(?:OK|NO TESTS RAN)(?: \((?:skipped=(\d+))?(?:, )?(expected failures=\d+)?\))?$`)
	unittestCase   = newPattern(`^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([^ )]+)\)(.*)$`)

	pytestTotals = newPattern(`^(?:=+ )?((?:\d+ [a-z ]+, )*(?:no tests (?:ran|collected)|\d+ tests? collected|` +
		`\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?))(?:, \d+ [a-z ]+)*)` +
		` in [\d.]+(?:s| seconds)(?: \([^)]*\))?(?: =+)?$`)
	pytestSection = newPattern(`^=+ (?:FAILURES =|ERRORS =|short test summary info =)=*$`)
	pytestCase    = newPattern(`^(?:FAILED|ERROR|SUBFAIL(?:ED)?(?:[(\[].*?[)\]])?) ` +
		`(.+?\.py(?:::[^\[ ]+(?:\[.*?\])?)?)(?: - (.*))?$`)
	pytestStart = newPattern(`^=+ test session starts =+$`)
	// pytest.exit can choose status 0, and is told of after the totals.
	pytestExit = newPattern(`^!+ (_pytest\.outcomes\.Exit: .*?) !+$`)
)

// summaryPatterns are the lines that a summary must be shown.
var summaryPatterns = []*pattern{
	unittestRan, unittestFailed, unittestCase,
	pytestTotals, pytestSection, pytestCase, pytestStart, pytestExit,
}

// Totals is what a closing summary says.
type Totals int

const (
	NoTotals Totals = iota
	SomePassed
	AllSkipped
	SomeFailed // or pytest began, and did not get through its cases
	NoneFound
)

// summary follows the closing summary of unittest or pytest, for a file that ran out of the probe's sight.
// Each summary replaces the one before.
type summary struct {
	totals    Totals
	text      string   // the line that gave the totals
	cases     []string // those that failed
	closed    bool     // the cases belong to a run that has ended
	reporting bool     // a framework has begun to report failures

	linesToRead int // lines within which unittest's last line must come
	ran         int // its number of tests
}

func (s *summary) clean() bool { return s.closed && (s.totals == SomePassed || s.totals == AllSkipped) }

// read reports whether the line is a framework's own, and returns the part of it that tells of an error.
func (s *summary) read(l line) (rest string, ok bool) {
	if s.linesToRead > 0 {
		s.linesToRead--
		if m := unittestOK.groups(l.text); m != nil {
			s.closeUnittest(l.text, m[1], m[2] != "")
			return "", true
		}
	}
	if m := l.match(unittestRan); m != nil {
		s.ran, _ = strconv.Atoi(m[1])
		s.linesToRead = 100
		return "", true
	}
	if m := l.match(pytestTotals); m != nil {
		s.close(countPytest(m[1]), strings.Trim(l.text, "= "))
		return "", true
	}
	if m := l.match(unittestCase); m != nil && strings.HasPrefix(l.previous(), "====") {
		// Python 3.11 added the method's name to the part in parentheses.
		s.addCase(strings.TrimSuffix(strings.TrimPrefix(m[2], "__main__."), "."+m[1]) + "." + m[1] + m[3])
		return "", true
	}
	if m := l.match(pytestCase); m != nil && s.reporting {
		_, name, _ := strings.Cut(m[1], "::")
		s.addCase(cmp.Or(name, m[1]))
		s.totals, s.text = SomeFailed, l.text
		return m[2], true
	}
	switch {
	case l.match(unittestFailed) != nil:
		s.close(SomeFailed, l.text)
	case l.match(pytestStart) != nil && s.totals != SomeFailed:
		s.totals, s.text, s.closed = SomeFailed, "pytest ended before its closing summary", false
	case l.match(pytestExit) != nil && s.totals == SomePassed:
		s.close(SomeFailed, "pytest was stopped by "+l.match(pytestExit)[1])
	case l.match(pytestSection) != nil:
		s.reporting = true
	default:
		return "", false
	}
	return "", true
}

func (s *summary) addCase(name string) {
	if s.closed {
		s.cases, s.closed = nil, false
	}
	s.reporting = true
	name = plain(name)
	if len(s.cases) < maxCases && !slices.Contains(s.cases, name) {
		s.cases = append(s.cases, name)
	}
}

func (s *summary) close(t Totals, text string) {
	s.totals, s.text = t, text
	s.closed = true
	s.linesToRead = 0
	if t != SomeFailed {
		s.cases = nil
	}
}

func (s *summary) closeUnittest(text, skips string, expectedFailures bool) {
	skipped, _ := strconv.Atoi(skips)
	switch {
	case s.ran == 0 && skipped == 0:
		s.close(NoneFound, "Ran 0 tests")
	case s.ran > 0 && (skipped < s.ran || expectedFailures):
		s.close(SomePassed, text)
	default:
		s.close(AllSkipped, text)
	}
}

func countPytest(counts string) Totals {
	has := map[string]bool{}
	for count := range strings.SplitSeq(counts, ", ") {
		n, word, _ := strings.Cut(count, " ")
		word = strings.TrimPrefix(word, "subtests ")
		has[word] = has[word] || n != "0"
	}
	switch {
	case has["failed"] || has["error"] || has["errors"]:
		return SomeFailed
	case has["passed"] || has["xfailed"] || has["xpassed"]:
		return SomePassed
	case has["skipped"]:
		return AllSkipped
	}
	return NoneFound
}
