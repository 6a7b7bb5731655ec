package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/github"
)

func (a *app) pauseCommand() *cobra.Command {
	return a.switchCommand(true, &cobra.Command{
		Use:   "pause",
		Short: "Close the gate for every pull request",
		Long: "Open the issue that gate.pause-issue names. Until it is closed, only pull requests with the label " + gate.BypassLabel + "\n" +
			"start tests. Runs that are under way go on.",
		Example: "  shardline pause",
	})
}

func (a *app) resumeCommand() *cobra.Command {
	return a.switchCommand(false, &cobra.Command{
		Use:     "resume",
		Short:   "End the pause",
		Long:    "Close the issue that gate.pause-issue names. Then watch starts the runs that the pause has stopped.",
		Example: "  shardline resume\n  shardline resume --min-base main",
	})
}

func (a *app) switchCommand(paused bool, cmd *cobra.Command) *cobra.Command {
	minBase := cmd.Flags().String("min-base", "", "demand that pull requests contain this `commit`, or this branch's tip; none ends the demand")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.setPause(cmd.Context(), paused, *minBase) }
	return cmd
}

func (a *app) setPause(ctx context.Context, paused bool, minBase string) error {
	desk, err := a.desk(ctx, fromAnywhere)
	if err != nil {
		return err
	}
	cfg, client := desk.Config, desk.Client
	if cfg.Gate.PauseIssue == 0 {
		return fmt.Errorf("%s has no gate.pause-issue; open an issue for announcing maintenance, and give its number there", a.configPath())
	}
	var demand *string
	if minBase != "" {
		commit, err := commitOf(ctx, client, minBase)
		if err != nil {
			return fmt.Errorf("--min-base %s: %w", minBase, err)
		}
		demand = &commit
	}
	issue, err := gate.NewPause(client, cfg.Gate).Set(ctx, paused, demand)
	if err != nil {
		return err
	}
	state := "CI is not paused"
	if paused {
		state = "CI is paused"
	}
	fmt.Fprintf(a.stdout, "%s: %s\n", state, issue.URL)
	if base := gate.MinBase(issue.Body); base != "" {
		fmt.Fprintf(a.stdout, "Pull requests must contain the commit %.12s.\n", base)
	}
	return nil
}

func commitOf(ctx context.Context, client *github.Client, ref string) (string, error) {
	if ref == "none" {
		return "", nil
	}
	for commit, err := range client.Commits(ctx, ref) {
		return commit.SHA, err
	}
	return "", errors.New("there is no such commit")
}
