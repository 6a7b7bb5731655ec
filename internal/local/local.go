// Package local runs a whole plan on one machine.
package local

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/shards"
)

var errFailFast = errors.New("a test has failed")

// Run runs the host's plan wave by wave, up to jobs shards side by side. As on a fleet, a confirmed failure
// stops every shard unless they are to keep going, and a shard that hands its tests back stops no other.
// The results are in the journals; an error means that the run itself broke off.
func Run(ctx context.Context, host *runner.Host, jobs int) error {
	for wave := 1; wave < shards.RecoveryWave; wave++ {
		group, siblings := errgroup.WithContext(ctx)
		group.SetLimit(jobs)
		for _, shard := range host.Plan.Wave(wave) {
			group.Go(func() error { return host.With(shard, func(s *runner.Shard) error { return runShard(siblings, s) }) })
		}
		if err := group.Wait(); errors.Is(err, errFailFast) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func runShard(ctx context.Context, s *runner.Shard) error {
	err := s.Run(ctx)
	if _, handedBack := errors.AsType[*runner.HandedBackError](err); handedBack {
		return nil
	}
	if err == nil && !s.KeepGoing && slices.ContainsFunc(s.Tests, func(t shards.PlannedTest) bool { return s.Journal.Result(s.Shard, t).Blocks() }) {
		return errFailFast
	}
	return err
}
