package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// explainWrongCalls makes cmd, and the commands under it, answer a wrong flag or argument with their examples.
// A command whose usage line names no argument takes none.
func explainWrongCalls(cmd *cobra.Command) {
	if cmd.Runnable() && cmd.Use == cmd.Name() {
		cmd.Args = cobra.NoArgs
	}
	cmd.SetFlagErrorFunc(wrongCall)
	if validArgs := cmd.Args; cmd.Runnable() {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if validArgs != nil && validArgs(cmd, args) != nil {
				return wrongCall(cmd, validArgs(cmd, args))
			}
			return wrongCall(cmd, cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()))
		}
	}
	for _, child := range cmd.Commands() {
		explainWrongCalls(child)
	}
}

func wrongCall(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	usage := strings.TrimRight("Usage: "+cmd.UseLine()+"\n"+cmd.Example, "\n")
	return fmt.Errorf("%w\n\n%s\n\n\"%s --help\" says more", err, usage, cmd.CommandPath())
}

// addBuiltins adds cobra's help and completion. By themselves they take an unknown name for a success.
func addBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  shardline help local"
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			cmd.Example = "  source <(shardline completion bash)"
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}
