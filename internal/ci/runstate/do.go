package runstate

import (
	"context"
	"errors"

	"github.com/shardline/shardline/internal/github"
)

// Do carries out the decisions, and returns them as they turned out. After an error it goes on with the other runs,
// and leaves that one out.
func Do(ctx context.Context, client *github.Client, decisions []Decision) ([]Decision, error) {
	var done []Decision
	var errs []error
	for _, decision := range decisions {
		outcome, err := decision.Do(ctx, client)
		if err == nil {
			done = append(done, outcome)
		}
		errs = append(errs, err)
	}
	return done, errors.Join(errs...)
}

// Do carries out the decision. If GitHub refuses, the one that it returns has another action.
func (d Decision) Do(ctx context.Context, client *github.Client) (Decision, error) {
	var err error
	switch d.Action {
	case RerunFailed:
		err = client.RerunFailedJobs(ctx, d.Run.ID)
	case RerunAll:
		err = client.Rerun(ctx, d.Run.ID)
	case Cancel:
		err = client.Cancel(ctx, d.Run.ID)
	}
	switch {
	case errors.Is(err, github.ErrFinished):
		return decided(d.Run, Leave, NoReason), nil
	case errors.Is(err, github.ErrNotCancellable):
		return decided(d.Run, Blocked, NotQueued), nil
	case errors.Is(err, github.ErrTooOld):
		return decided(d.Run, Blocked, TooOld), nil
	case errors.Is(err, github.ErrNotRetriable):
		return decided(d.Run, Blocked, NothingToRerun), nil
	case errors.Is(err, github.ErrAlreadyRunning):
		now, err := client.Run(ctx, d.Run.ID)
		if now.Attempt > d.Run.Attempt {
			return decided(d.Run, Served, NoReason), err
		}
		return decided(d.Run, Wait, NoReason), err
	}
	return d, err
}
