// Package fetch reads from GitHub what package oncall needs, and keeps what is finished in a local cache.
package fetch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/oncall"
)

const (
	// lookback is how much older than the period a run may be, and still be found by a late attempt or a long wait.
	// GitHub searches only by the time of creation.
	lookback = 3 * 24 * time.Hour
	// verdictsPerDay keeps a day's report within 300 requests at 150 runs a day, each of which costs one for its jobs.
	verdictsPerDay = 100
	// workers is well within GitHub's secondary rate limits.
	workers = 4
)

// Need is a set of the parts of a snapshot.
type Need int

// The parts of a snapshot, beside its runs.
const (
	Jobs       Need = 1 << iota
	Verdicts        // of every run of a pipeline
	Evidence        // the verdicts of the runs in which a machine was at fault
	Pulls           // the open pull requests
	Breakage        // the history, the open pull requests with their failures, and the suspect commits
	Sample          // the newest verdicts, up to verdictsPerDay
	Everything = Jobs | Sample | Evidence | Breakage
)

// Fetcher reads one repository.
type Fetcher struct {
	Client *github.Client
	Cache  Cache
	// ConfigPath is where the configuration stands in the repository.
	ConfigPath string
	// Progress, if set, is called for each run that a stage has read, of its total. It is called concurrently.
	Progress func(stage string, total int)
}

// fetching holds a snapshot while it is read.
type fetching struct {
	Fetcher
	*oncall.Snapshot
	// stop ends all requests at the first failure. The cache is still read.
	stop context.CancelCauseFunc
}

// Snapshot reads the runs that are unfinished or were active in the period. If an outage or a rate limit cuts it
// short, it returns what it has, marked as incomplete.
func (f Fetcher) Snapshot(parent context.Context, since oncall.Since, need Need) (*oncall.Snapshot, error) {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	s := fetching{f, &oncall.Snapshot{Repository: f.Client.FullName()}, stop}
	err := s.listRuns(ctx, since)
	if err != nil && len(s.Runs) == 0 {
		return nil, err
	}
	s.check(err)
	if need&Breakage != 0 {
		s.check(s.readBreakage(ctx))
	}
	if need&Pulls != 0 || s.History != nil {
		s.Pulls, err = github.Collect(s.Client.PullRequests(ctx, github.PullFilter{}))
		s.check(err)
	}
	if need&Jobs != 0 {
		s.each("reading jobs", s.where(mayHaveJobs), func(run *oncall.Run) error { return s.readJobs(ctx, run) })
	}
	s.readVerdicts(ctx, s.chooseVerdicts(need))
	f.Cache.prune()
	s.Now = f.Client.Now()
	err = context.Cause(ctx)
	if machine.IsFault(err) {
		s.Incomplete = err.Error()
		err = nil
	}
	return s.Snapshot, cmp.Or(parent.Err(), err)
}

func (s fetching) check(err error) {
	if err != nil {
		s.stop(err)
	}
}

// listRuns asks for the statuses in the order in which a run passes through them, so that the lists miss none.
func (s fetching) listRuns(ctx context.Context, since oncall.Since) (err error) {
	found := map[int64]oncall.Run{}
	defer func() {
		s.Runs = slices.SortedFunc(maps.Values(found), func(a, b oncall.Run) int { return cmp.Compare(b.ID, a.ID) })
	}()
	list := func(filter github.RunFilter) error {
		runs, err := github.Collect(s.Client.Runs(ctx, filter))
		for _, run := range runs {
			if run.Status != github.Completed || s.HasPeriod() && !run.UpdatedAt.Before(s.Since) {
				run.Attempt = max(run.Attempt, 1)
				found[run.ID] = oncall.Run{Run: run}
			}
		}
		return err
	}
	// A run that waits for an approval of one job may have others in the queue.
	for _, status := range []string{github.Queued, github.InProgress, "waiting"} {
		if err == nil {
			err = list(github.RunFilter{Status: status})
		}
	}
	start, badPeriod := since.Start(s.Client.Now())
	if badPeriod != nil {
		clear(found)
		return badPeriod
	}
	s.Since = start
	if err != nil || !s.HasPeriod() {
		return err
	}
	return list(github.RunFilter{Since: s.Since.Add(-lookback)})
}

func (s fetching) where(fits func(oncall.Run) bool) (runs []*oncall.Run) {
	for i, run := range s.Runs {
		if fits(run) {
			runs = append(runs, &s.Runs[i])
		}
	}
	return runs
}

func (s fetching) each(stage string, runs []*oncall.Run, read func(*oncall.Run) error) {
	var group errgroup.Group
	group.SetLimit(workers)
	for _, run := range runs {
		group.Go(func() error {
			s.check(read(run))
			if s.Progress != nil {
				s.Progress(stage, len(runs))
			}
			return nil
		})
	}
	_ = group.Wait() // failures went to check
}
