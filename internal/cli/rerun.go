package cli

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/bulk"
	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/internal/oncall/fetch"
	"github.com/shardline/shardline/internal/workspace"
)

type rerunOptions struct {
	bulkFlags
	machineFaults bool
	since         oncall.Since
}

func newRerunCommand(w *workspace.Workspace) *cobra.Command {
	options := rerunOptions{since: oncall.Ago("6h")}
	cmd := &cobra.Command{
		Use:   "rerun PULL... | --machine-faults",
		Short: "Re-run what failed on pull requests, as /rerun-failed-ci does",
		Long: `Re-run what failed, was cancelled or timed out in the newest run of each workflow on the head commit.
The status is 1 if a run could not be restarted. Unlike the comment, this does not wait for an unfinished run.`,
		Example: `  shardline rerun 1234
  shardline rerun --dry-run 1234 1240
  shardline rerun --machine-faults --since 3h`,
		Args: func(cmd *cobra.Command, args []string) error {
			byNumber := len(args) > 0
			if byNumber == options.machineFaults || byNumber && cmd.Flags().Changed("since") {
				return errors.New("give either the numbers of pull requests, " +
					"or --machine-faults with or without --since")
			}
			return nil
		},
		RunE: runWith(w, &options, runRerun),
	}
	options.addFlags(cmd)
	addSinceFlag(cmd, &options.since)
	cmd.Flags().BoolVar(&options.machineFaults, "machine-faults", false,
		"take every open pull request's runs that only machines have failed in the period")
	return cmd
}

func runRerun(ctx context.Context, w *workspace.Workspace, options rerunOptions, args []string) error {
	pulls, err := pullNumbers(args)
	if err != nil {
		return err
	}
	repo, err := openRepo(ctx, w, commands.CheckoutOrGitHub)
	if err != nil {
		return err
	}
	var attempts map[int][]github.Run // only these, since a run may have had another attempt by now
	if options.machineFaults {
		s, err := fetchSnapshot(ctx, w, options.since, fetch.Pulls)
		if err != nil {
			return err
		}
		if err := incompleteError(s); err != nil {
			return err
		}
		attempts, err = fetch.InfraFailures(ctx, repo.Client, s)
		if err != nil {
			return err
		}
		pulls = slices.Sorted(maps.Keys(attempts))
	}
	return options.apply(ctx, w, bulk.Rerun(ctx, repo, pulls, attempts))
}
