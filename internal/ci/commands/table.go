package commands

import (
	"context"
	"slices"

	"github.com/shardline/shardline/internal/config"
)

// The names that the code needs beside the table.
const (
	rerunFailedName = "rerun-failed-ci"
	rerunTestName   = "rerun-test"
	rerunGroupName  = "rerun-group"
	helpName        = "ci-help"
)

// table lists every comment command under its handler. The parser, the hints for typos, the check of rights, /ci-help
// and the check of commands.aliases all read it. To add a command, write its handler in a new file and add a row.
func table() []row {
	return []row{
		{order: 3, handle: (*task).tagAndRerun, commands: []command{
			{"tag-run-ci-label", "[PIPELINE]", "Adds the label that lets CI run, and starts it.", []right{toTag}},
			{rerunFailedName, "", "Re-runs what failed, was cancelled or timed out.", []right{toRerun}},
			{"tag-and-rerun-ci", "[PIPELINE]", "Does both.", []right{toTag, toRerun}},
		}},
		{order: 4, handle: (*task).runTests, commands: []command{
			{rerunTestName, "SPEC…", "Runs just those tests: " + specForms + ".", []right{toRunTests}},
			{rerunGroupName, "DIR…", "Runs the tests of those directories.", []right{toRunTests}},
		}},
		{order: 2, handle: (*task).cancel, commands: []command{
			{"cancel-ci", "", "Cancels the unfinished runs.", []right{toRerun}},
		}},
		{order: 1, handle: (*task).help, commands: []command{{helpName, "", "Shows this table.", nil}}},
	}
}

// A row is a handler with its commands.
type row struct {
	// order says when the handler runs, lowest first. The order of the lines in a comment does not matter.
	order int
	// handle is called once for a comment, with all its calls of these commands that the commenter may make.
	handle   func(*task, context.Context, []call) error
	commands []command
}

type command struct {
	name string
	// arguments and help are shown by /ci-help.
	arguments, help string
	// rights has one right for each part of the command's work. The handler is called if the commenter has any of
	// them, so with several it must look in task.rights for the parts that it may do.
	rights []right
}

func allCommands() (all []command) {
	for _, row := range table() {
		all = append(all, row.commands...)
	}
	return all
}

// Names returns the names of the comment commands, for [config.Load] and [config.Parse].
func Names() (names []string) {
	for _, c := range allCommands() {
		names = append(names, c.name)
	}
	return names
}

// commandsByWord maps every name and alias to its command. An alias cannot hide a name.
func commandsByWord(aliases map[string]string) map[string]command {
	all := allCommands()
	byWord := map[string]command{}
	for alias, name := range aliases {
		if i := slices.IndexFunc(all, func(c command) bool { return c.name == config.CommandName(name) }); i >= 0 {
			byWord[config.CommandName(alias)] = all[i]
		}
	}
	for _, c := range all {
		byWord[c.name] = c
	}
	return byWord
}

// callsOf returns the calls of the row's commands.
func (r row) callsOf(calls []call) (own []call) {
	for _, call := range calls {
		if slices.ContainsFunc(r.commands, func(c command) bool { return c.name == call.name }) {
			own = append(own, call)
		}
	}
	return own
}
