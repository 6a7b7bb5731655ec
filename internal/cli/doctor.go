package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the repository's set-up on GitHub",
		Long: `Check the labels, workflows, required checks, Action, runners and history on GitHub, and say what to do.
It changes nothing. A problem gives status 1. What the token may not see is unknown, and does not.`,
		Example: "  shardline doctor",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context(), asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) doctor(ctx context.Context, asJSON bool) error {
	cfg, err := a.loadConfig()
	if err != nil {
		return err
	}
	setup, err := doctor.NewSetup(cfg, a.configPath(), a.configInRepository())
	if err != nil {
		return err
	}
	client, err := a.github(ctx)
	if err != nil {
		return err
	}
	facts, err := doctor.Read(ctx, client, setup)
	if err != nil {
		return err
	}
	findings := doctor.Diagnose(facts)
	if asJSON {
		err = a.printJSON(findings)
	} else {
		findings.Write(a.stdout, a.palette(a.stdout))
	}
	switch {
	case err != nil:
		return err
	case facts.Outage != nil:
		return facts.Outage
	case findings.Count(doctor.Problem) > 0:
		return errRed
	default:
		return nil
	}
}
