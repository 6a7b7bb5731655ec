// Package cli turns arguments into calls of the other packages, and their results into output and an exit status.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/action"
	"github.com/shardline/shardline/internal/runner/proc"
)

// app is what every command may use of the process that it runs in.
type app struct {
	env            []string
	stdin          io.Reader
	stdout, stderr io.Writer
	root           string      // -C
	configFile     string      // --config
	job            *action.Job // set by inJob
}

// Main runs one command line and returns its exit status.
func Main(args, env []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A command that is computing or reading never looks at ctx, so a later signal ends the process outright.
	// One in the first second is the same request, which timeout(1) sends twice.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	results := &checkedWriter{to: stdout}
	a := &app{env: env, stdin: stdin, stdout: results, stderr: stderr}
	return a.exitStatus(cmp.Or(a.execute(ctx, args), results.failure()))
}

func (a *app) execute(ctx context.Context, args []string) error {
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	return root.ExecuteContext(ctx)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "shardline",
		Short:         "Sharded CI for scarce accelerators",
		Example:       "  shardline init    # set up a repository\n  shardline local   # run its tests on this machine",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVarP(&a.root, "directory", "C", ".", "the repository's root")
	root.PersistentFlags().StringVar(&a.configFile, "config", "", "the configuration (default: .github/shardline.yml under the root)")
	for _, group := range a.commandGroups() {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	addBuiltins(root)
	explainWrongCalls(root)
	a.addCompletions(root)
	return root
}

func (a *app) getenv(name string) string {
	value, _ := proc.LookupEnv(a.env, name)
	return value
}

// logf writes a line of progress or advice to standard error.
func (a *app) logf(format string, args ...any) {
	fmt.Fprintf(a.stderr, format+"\n", args...)
}

func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
