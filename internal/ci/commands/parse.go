package commands

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/text/suggest"
	"github.com/shardline/shardline/workflows"
)

// A command is a line of a comment that is meant for shardline.
type command struct {
	// word is the name as it was typed, in lower case and without the slash.
	word string
	// name is one of [config.CommandNames], or "" for a near miss.
	name string
	// meant is the name that a near miss resembles.
	meant string
	args  []string
	// unread is set, and name is "", in a comment that is nested too deeply to tell a command from a quote.
	unread bool
}

// maxNesting bounds the quotes and lists within each other, whose parsing takes quadratic time.
const maxNesting = 50

func (c command) equal(other command) bool {
	return c.word == other.word && slices.Equal(c.args, other.args)
}

// parse returns a comment's commands and near misses. names is as from [config.Commands.Names].
func parse(body string, names map[string]string) []command {
	body = strings.Map(visible, strings.ReplaceAll(body, "\r\n", "\n"))
	if !strings.Contains(body, "/") {
		return nil
	}
	if lines := strings.Split(body, "\n"); slices.ContainsFunc(lines, tooDeep) {
		if len(commandsOn(lines, names)) == 0 {
			return nil
		}
		return []command{{unread: true}}
	}
	return commandsOn(slashLines([]byte(body)), names)
}

var containerMarks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t])*`) })

func tooDeep(line string) bool {
	return len(strings.Fields(strings.ReplaceAll(containerMarks().FindString(line), ">", " > "))) > maxNesting
}

func commandsOn(lines []string, names map[string]string) []command {
	var commands []command
	for _, line := range lines {
		line, slashed := strings.CutPrefix(strings.TrimSpace(strings.ReplaceAll(line, "\t", " ")), "/")
		if !slashed {
			continue
		}
		line, _, _ = strings.Cut(line, "<!--")
		word, rest, _ := strings.Cut(line, " ")
		c := command{word: strings.ToLower(word)}
		if c.name = names[c.word]; c.name == "" {
			c.meant = resembled(c.word, names)
		}
		if c.name != "" || c.meant != "" {
			c.args, _ = workflows.SplitList(strings.ReplaceAll(rest, "`", " ")) // one line cannot be malformed
			commands = append(commands, c)
		}
	}
	return commands
}

// resembled returns the name that word is a slip for, or "". Short words are left to other bots.
func resembled(word string, names map[string]string) string {
	const longName, longestSlip, mostEdits = 7, 64, 2
	if word == "rerun-stage" { // SGLang's users still type it
		return config.RerunTestCommand
	}
	if len(word) < longName || len(word) > longestSlip {
		return ""
	}
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool { return len(name) < longName })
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
