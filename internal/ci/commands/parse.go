package commands

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/shardline/shardline/internal/text/suggest"
	"github.com/shardline/shardline/workflows"
)

// A call is a line of a comment that is meant for shardline.
type call struct {
	// command is empty for a typo.
	command
	// word is the name as it was typed, in lower case and without the slash.
	word string
	// meant is the name that a typo is close to.
	meant string
	args  []string
	// tooDeep is set in a comment that is nested too deeply to tell a command from a quote.
	tooDeep bool
}

// maxNesting bounds the quotes and lists within each other, whose parsing takes quadratic time.
const maxNesting = 50

func (c call) equal(other call) bool {
	return c.word == other.word && slices.Equal(c.args, other.args)
}

// parse returns a comment's calls, also those with a typo. byWord comes from commandsByWord.
func parse(body string, byWord map[string]command) []call {
	body = strings.Map(visible, strings.ReplaceAll(body, "\r\n", "\n"))
	if !strings.Contains(body, "/") {
		return nil
	}
	lines := strings.Split(body, "\n")
	if slices.ContainsFunc(lines, tooDeep) {
		if len(callsOn(lines, byWord)) == 0 {
			return nil
		}
		return []call{{tooDeep: true}}
	}
	return callsOn(slashLines([]byte(body)), byWord)
}

var containerMarks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t])*`) })

func tooDeep(line string) bool {
	return len(strings.Fields(strings.ReplaceAll(containerMarks().FindString(line), ">", " > "))) > maxNesting
}

func callsOn(lines []string, byWord map[string]command) []call {
	var calls []call
	for _, line := range lines {
		line, slashed := strings.CutPrefix(strings.TrimSpace(strings.ReplaceAll(line, "\t", " ")), "/")
		if !slashed {
			continue
		}
		line, _, _ = strings.Cut(line, "<!--")
		word, rest, _ := strings.Cut(line, " ")
		word = strings.ToLower(word)
		c := call{command: byWord[word], word: word}
		if c.name == "" {
			c.meant = resembled(c.word, byWord)
		}
		if c.name != "" || c.meant != "" {
			c.args, _ = workflows.SplitList(strings.ReplaceAll(rest, "`", " ")) // one line cannot be malformed
			calls = append(calls, c)
		}
	}
	return calls
}

// resembled returns the name that word is a slip for, or "". Short words are left to other bots.
func resembled(word string, byWord map[string]command) string {
	const longName, longestSlip, mostEdits = 7, 64, 2
	if word == "rerun-stage" { // SGLang's users still type it
		return rerunTestName
	}
	if len(word) < longName || len(word) > longestSlip {
		return ""
	}
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(byWord)), func(name string) bool { return len(name) < longName })
	if nearest, edits := suggest.Nearest(word, known); edits <= mostEdits && strings.Contains(word+nearest, "-") && word[0] == nearest[0] {
		return nearest
	}
	for _, name := range known {
		if strings.HasPrefix(word, name) || strings.HasPrefix(name, word+"-") {
			return name
		}
	}
	return ""
}

// visible drops the characters that nobody sees, and makes spaces and line ends plain.
func visible(r rune) rune {
	switch {
	case r == '\n' || r == '\r':
		return '\n'
	case r == '\t':
		return r
	case unicode.IsSpace(r):
		return ' '
	case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return -1
	}
	return r
}
