package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/shards"
)

// planOptions are the flags that plan and local share.
type planOptions struct {
	selection                project.Selection
	changedFile, historyFile string
	// The Action asks git and GitHub instead.
	changed      []string
	history      *shards.History
	failedBefore []shards.TestID
}

func (o *planOptions) addFlags(cmd *cobra.Command) {
	addSelectionFlags(cmd, &o.selection)
	cmd.Flags().StringVar(&o.changedFile, "changed", "", "a `file` that lists the changed paths, one a line; tests that they cannot affect are left out")
	cmd.Flags().StringVar(&o.historyFile, "history", "", "a `file` of earlier runs, for measured times and recent failures")
}

func (a *app) planCommand() *cobra.Command {
	var options planOptions
	var asJSON bool
	var explain string
	cmd := &cobra.Command{
		Use:   "plan [TEST...]",
		Short: "Cut a pipeline's tests into shards",
		Long:  "Cut a pipeline's tests into shards.\n\n" + specHelp,
		Example: `  shardline plan
  git diff --name-only --no-renames origin/main... > changed.txt
  shardline plan --pipeline pr --changed changed.txt --json > plan.json
  shardline plan --explain test_lora.py`,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.selection.Specs = a.specs(args)
			p, err := a.project(cmd.Context())
			if err != nil {
				return err
			}
			plan, err := a.plan(cmd.Context(), p, options)
			if err != nil {
				return err
			}
			if explain != "" {
				files, err := project.ResolveFiles(a.specs([]string{explain}), p.Tests)
				terminal.Explain(a.stdout, plan, p.Tests, files)
				return err
			}
			if asJSON {
				terminal.Problems(a.stderr, plan.Problems)
				return a.printJSON(plan)
			}
			terminal.Plan(a.stdout, plan)
			return nil
		},
	}
	options.addFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the plan as run and verdict take it")
	cmd.Flags().StringVar(&explain, "explain", "", "say where the plan puts this test `file`, and why")
	cmd.MarkFlagsMutuallyExclusive("json", "explain")
	return cmd
}

const specHelp = "A TEST is a path, a file name, a directory, a glob, or file::Class.test."

func (a *app) plan(ctx context.Context, p *project.Project, options planOptions) (*shards.Plan, error) {
	request, err := p.Request(options.selection)
	if err != nil {
		return nil, err
	}
	a.tellOfUnmet(request.Unmet())
	request.Changed, request.History, request.FailedBefore = options.changed, options.history, options.failedBefore
	if options.changedFile != "" {
		if request.Changed, err = project.ReadChanges(options.changedFile); err != nil {
			return nil, err
		}
	}
	if affectsAll, err := p.LeaveOutUnaffected(&request); err != nil {
		return nil, err
	} else if affectsAll != "" {
		a.logf("nothing is left out, since a change to %s may affect any test", format.Plain(affectsAll))
	}
	if options.historyFile != "" {
		request.History = a.historyOrNone(options.historyFile)
	}
	request.Quarantine = a.quarantine(ctx, p.Config.Quarantine)
	plan, err := shards.NewPlan(request)
	if bad, ok := errors.AsType[shards.BadChangeError](err); ok {
		a.logf("shardline: the change touches a test file that has a problem:")
		terminal.Problems(a.stderr, bad)
		return nil, errRed
	}
	return plan, err
}

// tellOfUnmet names only the first few, since a directory may hold hundreds.
func (a *app) tellOfUnmet(reasons []string) {
	const shown = 10
	for _, reason := range reasons[:min(len(reasons), shown)] {
		a.logf("left out %s", format.Plain(reason))
	}
	if len(reasons) > shown {
		a.logf("left out %d more", len(reasons)-shown)
	}
}
