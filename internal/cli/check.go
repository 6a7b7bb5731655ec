package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/permissions"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/internal/project/scaffold"
	"github.com/shardline/shardline/shards"
)

func (a *app) checkCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Lint the configuration and the registrations",
		Long:    "Report every problem at once, with its file, line and fix. Errors give status 1; warnings do not.",
		Example: "  shardline check",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			problems, tests, err := a.check(cmd.Context())
			if err != nil {
				return err
			}
			problems = append(problems, permissions.Check(a.root)...)
			warnings := slices.DeleteFunc(slices.Clone(problems), func(p shards.Problem) bool { return !p.Warning })
			faults := slices.DeleteFunc(slices.Clone(problems), func(p shards.Problem) bool { return p.Warning })
			if asJSON {
				err = a.printJSON(append([]shards.Problem{}, problems...))
			} else {
				terminal.Problems(a.stdout, slices.Concat(warnings, faults)) // errors last, where they stay on the screen
				fmt.Fprintf(a.stdout, "%s: %s, %s\n", format.Count(tests, "registration"), format.Count(len(faults), "error"), format.Count(len(warnings), "warning"))
			}
			if err == nil && len(faults) > 0 {
				return errRed
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) check(ctx context.Context) (problems []shards.Problem, tests int, err error) {
	cfg, err := a.loadConfig()
	faults, faulty := errors.AsType[config.Problems](err)
	if err != nil && !faulty {
		return nil, 0, err
	}
	if err == nil && !cfg.HasTests() {
		return scaffold.Check(a.root, cfg, a.configInRepository()), 0, nil
	} else if cfg == nil || !cfg.HasTests() {
		return faults, 0, nil
	}
	p, err := project.Open(ctx, a.root, cfg)
	switch {
	case faulty && err != nil:
		return faults, 0, nil //nolint:nilerr // the faults are the likely cause
	case err != nil:
		return nil, 0, err
	case faulty: // with a pool or pipeline misread, only what each file shows by itself is reliable
		return append(faults, p.Problems...), len(p.Tests), nil
	}
	return slices.Concat(p.Check(a.configPath()), p.CheckQuarantine(a.configPath(), time.Now()), scaffold.Check(a.root, cfg, a.configInRepository())), len(p.Tests), nil
}
