package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/internal/render"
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
			warnings := 0
			for _, problem := range problems {
				if problem.Warning {
					warnings++
				}
			}
			if asJSON {
				err = a.printJSON(append([]shards.Problem{}, problems...))
			} else {
				render.Problems(a.stdout, problems)
				fmt.Fprintf(a.stdout, "%s: %s, %s\n", render.Count(tests, "registration"), render.Count(len(problems)-warnings, "error"), render.Count(warnings, "warning"))
			}
			if err == nil && warnings < len(problems) {
				return errRed
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) check(ctx context.Context) (problems []shards.Problem, tests int, err error) {
	cfg, err := config.Load(a.configPath())
	faults, faulty := errors.AsType[config.Problems](err)
	if err != nil && !faulty {
		return nil, 0, err
	}
	if cfg == nil || !cfg.HasTests() {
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
	return p.Check(a.configPath()), len(p.Tests), nil
}
