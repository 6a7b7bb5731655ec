package commands

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/output/markdown"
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
	body = strings.Map(markdown.Visible, strings.ReplaceAll(body, "\r\n", "\n"))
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

var quoteAndListMarks = regexp.MustCompile(`^(?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t])*`)

func tooDeep(line string) bool {
	return len(strings.Fields(strings.ReplaceAll(quoteAndListMarks.FindString(line), ">", " > "))) > maxNesting
}

func callsOn(lines []string, byWord map[string]command) []call {
	var calls []call
	for _, line := range lines {
		line, hasSlash := strings.CutPrefix(strings.TrimSpace(strings.ReplaceAll(line, "\t", " ")), "/")
		if !hasSlash {
			continue
		}
		line, _, _ = strings.Cut(line, "<!--")
		word, rest, _ := strings.Cut(line, " ")
		word = strings.ToLower(word)
		c := call{command: byWord[word], word: word}
		if c.name == "" {
			c.meant = closestName(c.word, byWord)
		}
		if c.name != "" || c.meant != "" {
			c.args, _ = workflows.SplitList(strings.ReplaceAll(rest, "`", " ")) // one line cannot be malformed
			calls = append(calls, c)
		}
	}
	return calls
}

// closestName returns the name that word is a typo of, or "". Short words are left to other bots.
func closestName(word string, byWord map[string]command) string {
	const longName, longestTypo, mostEdits = 7, 64, 2
	if word == "rerun-stage" { // SGLang's users still type it
		return rerunTestName
	}
	if len(word) < longName || len(word) > longestTypo {
		return ""
	}
	known := slices.Sorted(maps.Keys(byWord))
	known = slices.DeleteFunc(known, func(name string) bool { return len(name) < longName })
	nearest, edits := suggest.Nearest(word, known)
	if edits <= mostEdits && strings.Contains(word+nearest, "-") && word[0] == nearest[0] {
		return nearest
	}
	for _, name := range known {
		if strings.HasPrefix(word, name) || strings.HasPrefix(name, word+"-") {
			return name
		}
	}
	return ""
}
