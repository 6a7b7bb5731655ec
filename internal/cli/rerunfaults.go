package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/chatops"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/internal/oncall/fetch"
	"github.com/shardline/shardline/internal/rerun"
	"github.com/shardline/shardline/internal/runstate"
)

// largeBatch is the most runs that are restarted or cancelled without asking.
const largeBatch = 10

// lostToFleet returns, by pull request, the present runs that failed in the period through no fault of the code.
func (a *app) lostToFleet(ctx context.Context, desk chatops.Desk, since oncall.Since) (map[int][]github.Run, error) {
	s, err := a.snapshot(ctx, since, fetch.Pulls)
	if err != nil {
		return nil, err
	} else if s.Incomplete != "" {
		return nil, cutShort(s)
	}
	lost, red := map[int][]github.Run{}, s.RedHeads()
	for _, run := range s.Runs {
		if pull, found := red[run.ID]; found && run.Unsuccessful() {
			attempt, err := runstate.Read(ctx, desk.Client, run.Run, run.Attempt)
			if err != nil {
				return nil, err
			}
			if attempt.LostToFleet() {
				lost[pull.Number] = append(lost[pull.Number], run.Run)
			}
		}
	}
	return lost, nil
}

// confirm asks before a large batch.
func (a *app) confirm(steps map[int][]rerun.Step) error {
	runs := 0
	for _, own := range steps {
		runs += len(slices.DeleteFunc(slices.Clone(own), func(step rerun.Step) bool { return !step.Acts() }))
	}
	if runs <= largeBatch {
		return nil
	} else if !isTerminal(a.stdin) {
		return fmt.Errorf("nothing was done, since this concerns %d runs; see them with --dry-run, and go ahead with --yes", runs)
	}
	fmt.Fprintf(a.stderr, "This concerns %d runs. Go ahead? [y/N] ", runs)
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n') // no answer is a no
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("nothing was done")
	}
	return nil
}
