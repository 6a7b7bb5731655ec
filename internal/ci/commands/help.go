package commands

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/config"
)

func (t *task) help(ctx context.Context) error {
	rows := []string{"| Command | Effect | You may use it here |", "|---|---|---|"}
	names := t.Config.Commands.Names()
	for _, c := range []struct {
		name, args, effect string
		needs              []right
	}{
		{config.TagCommand, " [PIPELINE]", "Adds the label that lets CI run, and starts it.", []right{toTag}},
		{config.RerunFailedCommand, "", "Re-runs what failed, was cancelled or timed out.", []right{toRerun}},
		{config.TagAndRerunCommand, " [PIPELINE]", "Does both.", []right{toTag, toRerun}},
		{config.RerunTestCommand, " SPEC…", "Runs just those tests: " + specForms + ".", []right{toRunTests}},
		{config.RerunGroupCommand, " DIR…", "Runs the tests of those directories.", []right{toRunTests}},
		{config.CancelCommand, "", "Cancels the unfinished runs.", []right{toRerun}},
		{config.HelpCommand, "", "Shows this table.", nil},
	} {
		if slices.Contains(c.needs, toRunTests) && !t.Config.HasTests() {
			continue
		}
		usage, may := code("/"+c.name+c.args), "yes"
		for _, alias := range slices.Sorted(maps.Keys(names)) {
			if names[alias] == c.name && alias != c.name {
				usage += ", " + code("/"+alias)
			}
		}
		for _, needed := range c.needs {
			if has, err := t.has(ctx, needed); err != nil {
				return err
			} else if !has {
				may = "no"
			}
		}
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", usage, c.effect, may))
	}
	t.succeed(strings.Join(rows, "\n"))
	return nil
}

func (t *task) hint(context.Context) error {
	for _, miss := range t.named("") {
		t.say(fmt.Sprintf("There is no command %s, so it did nothing. Did you mean %s? See `/%s`.",
			code("/"+miss.word), code("/"+miss.meant), config.HelpCommand))
	}
	return nil
}
