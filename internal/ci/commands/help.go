package commands

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/output/markdown"
)

// help handles /ci-help.
func (t *task) help(ctx context.Context, _ []call) error {
	rows := []string{"| Command | Effect | You may use it here |", "|---|---|---|"}
	byWord := commandsByWord(t.Config.Commands.Aliases)
	for _, c := range allCommands() {
		if slices.Contains(c.rights, toRunTests) && !t.Config.HasTests() {
			continue
		}
		usage := markdown.Span("/" + c.name + " " + c.arguments)
		for _, word := range slices.Sorted(maps.Keys(byWord)) {
			if byWord[word].name == c.name && word != c.name {
				usage += ", " + markdown.Span("/"+word)
			}
		}
		may := "yes"
		for _, needed := range c.rights {
			has, err := t.has(ctx, needed)
			if err != nil {
				return err
			}
			if !has {
				may = "no"
			}
		}
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", usage, c.help, may))
	}
	t.succeed(strings.Join(rows, "\n"))
	return nil
}

// answerTypos names the command that each mistyped one is close to.
func (t *task) answerTypos() {
	for _, c := range t.calls {
		if c.meant != "" {
			t.say(fmt.Sprintf("There is no command %s, so it did nothing. Did you mean %s? See `/%s`.",
				markdown.Span("/"+c.word), markdown.Span("/"+c.meant), helpName))
		}
	}
}
