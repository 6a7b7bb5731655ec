package cli

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/ci/status"
	"github.com/shardline/shardline/internal/machine"
)

type statusOptions struct {
	json, follow bool
	interval     time.Duration
}

func (a *app) statusCommand() *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use:   "status PULL",
		Short: "Say why a pull request is red, and what to do next",
		Long:  "Show what the CI States comment shows, as of now. The status is 1 if a run has not passed or cannot start.",
		Example: `  shardline status 1234
  shardline status 1234 --watch`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			numbers, err := pullNumbers(args)
			if err != nil {
				return err
			}
			if options.interval <= 0 {
				return errors.New("--interval must be longer than 0; give a time such as 30s")
			}
			return a.status(cmd.Context(), numbers[0], options)
		},
	}
	cmd.Flags().BoolVar(&options.json, "json", false, "print JSON; with --watch, one value for each change")
	cmd.Flags().BoolVar(&options.follow, "watch", false, "show each change, until no run is under way")
	cmd.Flags().DurationVar(&options.interval, "interval", 30*time.Second, "how often --watch looks")
	return cmd
}

func (a *app) status(ctx context.Context, number int, options statusOptions) error {
	desk, err := a.desk(ctx, fromAnywhere)
	if err != nil {
		return err
	}
	var shown status.Pull
	for {
		state, err := status.Read(ctx, desk, number)
		switch {
		case machine.IsFault(err) && shown.Number != 0:
			a.logf("shardline: %v; trying again", err)
		case err != nil:
			return err
		case !reflect.DeepEqual(state, shown):
			shown = state
			if err := a.showState(state, options.json); err != nil {
				return err
			}
		}
		if !options.follow || !shown.Has(runstate.Running) {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(options.interval):
		}
	}
	if shown.Red() {
		return errRed
	}
	return nil
}

func (a *app) showState(state status.Pull, asJSON bool) error {
	if asJSON {
		return a.printJSON(state)
	}
	state.Write(a.stdout, a.palette(a.stdout))
	return nil
}
