package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/workspace"
)

func newPauseCommand(w *workspace.Workspace) *cobra.Command {
	return withPauseFlags(w, true, &cobra.Command{
		Use:   "pause",
		Short: "Close the gate for every pull request",
		Long: "Open the issue that gate.pause-issue names. Until it is closed, only pull requests with the label " +
			gate.BypassLabel + "\n" +
			"start tests. Runs that are under way go on.",
		Example: "  shardline pause",
	})
}

func newResumeCommand(w *workspace.Workspace) *cobra.Command {
	return withPauseFlags(w, false, &cobra.Command{
		Use:     "resume",
		Short:   "End the pause",
		Long:    "Close the issue that gate.pause-issue names. Then watch starts the runs that the pause has stopped.",
		Example: "  shardline resume\n  shardline resume --min-base main",
	})
}

// withPauseFlags completes pause or resume, which differ only in the state that they set.
func withPauseFlags(w *workspace.Workspace, paused bool, cmd *cobra.Command) *cobra.Command {
	minBase := cmd.Flags().String("min-base", "",
		"demand that pull requests contain this `commit`, or this branch's tip; none ends the demand")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return runPause(cmd.Context(), w, paused, *minBase)
	}
	return cmd
}

func runPause(ctx context.Context, w *workspace.Workspace, paused bool, minBase string) error {
	repo, err := openRepo(ctx, w, commands.CheckoutOrGitHub)
	if err != nil {
		return err
	}
	if repo.Config.Gate.PauseIssue == 0 {
		return fmt.Errorf("%s has no gate.pause-issue; "+
			"open an issue for announcing maintenance, and give its number there", w.ConfigPath())
	}
	var demand *string
	if minBase != "" {
		commit, err := commitOf(ctx, repo.Client, minBase)
		if err != nil {
			return fmt.Errorf("--min-base %s: %w", minBase, err)
		}
		demand = &commit
	}
	issue, err := gate.NewPause(repo.Client, repo.Config.Gate).Set(ctx, paused, demand)
	if err != nil {
		return err
	}
	state := "CI is not paused"
	if paused {
		state = "CI is paused"
	}
	fmt.Fprintf(w.Stdout, "%s: %s\n", state, issue.URL)
	if base := gate.MinBase(issue.Body); base != "" {
		fmt.Fprintf(w.Stdout, "Pull requests must contain the commit %.12s.\n", base)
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
