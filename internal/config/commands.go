package config

import (
	"slices"
	"strings"
	"unicode"
)

// The commands in comments, without their slash.
const (
	TagCommand         = "tag-run-ci-label"
	RerunFailedCommand = "rerun-failed-ci"
	TagAndRerunCommand = "tag-and-rerun-ci"
	RerunTestCommand   = "rerun-test"
	RerunGroupCommand  = "rerun-group"
	CancelCommand      = "cancel-ci"
	HelpCommand        = "ci-help"
)

// CommandNames returns the names of all commands in comments.
func CommandNames() []string {
	return []string{TagCommand, RerunFailedCommand, TagAndRerunCommand, RerunTestCommand, RerunGroupCommand, CancelCommand, HelpCommand}
}

// Commands holds the settings of the commands in comments.
type Commands struct {
	Aliases map[string]string `yaml:"aliases" doc:"Further names, each with the command that it stands for, such as rerun: rerun-failed-ci."`
	Label   List              `yaml:"label" doc:"What /tag-run-ci-label adds. Default: the labels of the pipeline pr, or else run-ci."`
	Account string            `yaml:"account" doc:"The login behind the token of comment and watch. Only its comments hold state. Default: github-actions[bot]."`
}

// Names maps every name and alias to its command. All are in lower case, without the slash.
func (c Commands) Names() map[string]string {
	names := map[string]string{}
	for alias, command := range c.Aliases {
		if slices.Contains(CommandNames(), commandName(command)) {
			names[commandName(alias)] = commandName(command)
		}
	}
	for _, command := range CommandNames() {
		names[command] = command
	}
	return names
}

func commandName(written string) string { return strings.ToLower(strings.TrimPrefix(written, "/")) }

func (c Commands) check(at place) {
	foreign := func(r rune) bool { return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for alias, command := range c.Aliases {
		at, name := at.key("aliases").key(alias), commandName(alias)
		switch {
		case name == "" || strings.ContainsFunc(name, foreign):
			at.failf("cannot be typed as a command; use letters, digits, - and _")
		case slices.Contains(CommandNames(), name):
			at.failf("is a command already; write the new name first, as in rerun: %s", RerunFailedCommand)
		default:
			at.oneOf(commandName(command), CommandNames())
		}
	}
}
