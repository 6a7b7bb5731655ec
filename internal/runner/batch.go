package runner

import (
	"context"

	"github.com/shardline/shardline/shards"
)

// Batcher tries several tests of one suite in one process.
type Batcher interface {
	// TryTogether returns the results that the process proves: nil if it broke off, and none if it hung.
	TryTogether(ctx context.Context, tests []shards.PlannedTest) (map[shards.TestID]*Batched, error)
}

// Batched is one test's part of a batch.
type Batched struct {
	Tried
	Output string
}

// batchFrom runs the batch that starts at a test, unless that has a pass or has been in one.
// A changed file stays out: after an error or a crash in a batch it would run again, which is a retry.
func (s *Shard) batchFrom(ctx context.Context, first int) error {
	var members []int
	for i := first; i < len(s.Tests) && len(members) < s.BatchSize; i++ {
		test := s.Tests[i]
		if _, been := s.batched[test.TestID]; !been && !test.Changed && test.Suite == s.Tests[first].Suite && !s.settled(test) {
			members, s.batched[test.TestID] = append(members, i), nil
		} else if i == first {
			return nil
		}
	}
	return s.runBatch(ctx, members)
}

// runBatch records passes at once. A failure waits for its test's turn, and a test with no result then runs alone.
// A batch that breaks off is halved, until the file at fault is on its own.
func (s *Shard) runBatch(ctx context.Context, members []int) error {
	if len(members) < 2 {
		return nil
	}
	tests, sources := make([]shards.PlannedTest, len(members)), make([]string, len(members))
	for n, i := range members {
		tests[n], sources[n] = s.Tests[i], s.Machine.Source(s.Tests[i].TestID)
	}
	if err := s.waitForDevices(ctx, tests[0]); err != nil {
		return err
	}
	started := s.Now()
	parts, err := s.Batcher.TryTogether(ctx, tests)
	if err != nil {
		return err
	}
	if parts == nil {
		if err := s.runBatch(ctx, members[:len(members)/2]); err != nil {
			return err
		}
		return s.runBatch(ctx, members[len(members)/2:])
	}
	if s.DeviceCheck != nil {
		s.DeviceCheck.LeftBehind(ctx, "the batch that starts with "+tests[0].File)
	}
	for n, test := range tests {
		result := parts[test.TestID]
		if result == nil {
			continue
		}
		result.Started, result.Source, s.batched[test.TestID] = started, sources[n], result
		if !result.Outcome.Failed() {
			if _, err := s.confirm(context.WithoutCancel(ctx), s.tryInfo(members[n])); err != nil {
				return err
			}
		}
	}
	return nil
}
