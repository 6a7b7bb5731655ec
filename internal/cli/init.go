package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/project/scaffold"
)

type initOptions struct {
	action              string
	commentsOnly, force bool
}

func (a *app) initCommand() *cobra.Command {
	var options initOptions
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a configuration, where there is none, and the workflows",
		Long: `Propose pools and pipelines from the registered tests, and write the workflows for them.
Run it again after a change to the configuration. It never changes a configuration, or a workflow that a person has edited.`,
		Example: `  shardline init
  shardline init --action my-org/shardline@0123456789abcdef0123456789abcdef01234567`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.initialize(options) },
	}
	cmd.Flags().StringVar(&options.action, "action", "", "for a new configuration: where workflows get the Action, as OWNER/REPO@COMMIT or ./PATH (default "+config.DefaultAction+")")
	cmd.Flags().BoolVar(&options.commentsOnly, "comments-only", false, "for a new configuration: set up the comment commands, and no pipeline")
	cmd.Flags().BoolVar(&options.force, "force", false, "also replace workflows that were edited")
	return cmd
}

func (a *app) initialize(options initOptions) error {
	if _, err := os.ReadDir(a.root); err != nil {
		return fmt.Errorf("-C: %w", err)
	}
	cfg, err := config.Load(a.configPath(), commands.Names()...)
	fresh := errors.Is(err, fs.ErrNotExist)
	if fresh {
		cfg, err = a.writeConfig(options)
	} else if err == nil && (options.commentsOnly && cfg.HasTests() || options.action != "" && options.action != cfg.Workflows.Action) {
		err = fmt.Errorf("--action and --comments-only are for a new configuration; edit %s instead", a.configPath())
	}
	if err != nil {
		return err
	}
	all, err := scaffold.CompareWorkflows(a.root, cfg, a.configInRepository())
	if err != nil {
		return err
	}
	for _, workflow := range all {
		if err := a.applyWorkflow(workflow, options.force); err != nil {
			return err
		}
	}
	a.logf("\nNext:")
	for i, step := range scaffold.NextSteps(a.root, cfg, a.configInRepository(), fresh) {
		a.logf("%2d. %s", i+1, strings.ReplaceAll(step, "\n", "\n    "))
	}
	return nil
}

func (a *app) writeConfig(options initOptions) (cfg *config.Config, err error) {
	var proposal scaffold.Proposal
	action := cmp.Or(options.action, config.DefaultAction)
	if !options.commentsOnly {
		if proposal, err = scaffold.Propose(os.DirFS(a.root), action); err != nil {
			return nil, err
		}
	}
	proposal.Action = action
	text, err := proposal.Text()
	if err != nil {
		return nil, err
	}
	if cfg, err = config.Parse(a.configPath(), []byte(text)); err != nil {
		return nil, err
	}
	if err := scaffold.Write(a.configPath(), text); err != nil {
		return nil, machine.Fault(err)
	}
	fmt.Fprintf(a.stdout, "wrote %s, with %s and %s\n", a.configInRepository(), format.Count(len(cfg.Pools), "pool"), format.Count(len(cfg.Pipelines), "pipeline"))
	if !cfg.HasTests() && !options.commentsOnly {
		a.logf("No test is registered, so only the comment commands are set up.")
	}
	return cfg, nil
}

func (a *app) applyWorkflow(workflow scaffold.Workflow, force bool) error {
	did := "wrote"
	switch {
	case workflow.Have == workflow.Want:
		fmt.Fprintln(a.stdout, "up to date:", workflow.Path)
		return nil
	case workflow.Edited() && !force:
		fmt.Fprintf(a.stdout, "kept %s, which has edits of its own; --force drops them\n", workflow.Path)
		return nil
	case workflow.Want == "":
		did = "removed"
	}
	if err := workflow.Apply(a.root); err != nil {
		return machine.Fault(err)
	}
	fmt.Fprintln(a.stdout, did, workflow.Path)
	return nil
}
