package action

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/shardline/shardline/workflows"
)

// The longest pauses between two looks for the stop marker, and between two uploads of the journal. Early in a job
// they are shorter: a tenth of its age, so that neither delay is ever a large share of it.
const (
	maxStopInterval     = 15 * time.Second
	maxProgressInterval = 2 * time.Minute
	// syncPatience is how long a shard waits for the artifact service before its first test and after its last.
	syncPatience = 30 * time.Second
)

// ErrStopped is the cause with which a shard's context ends when another shard has confirmed a failure.
var ErrStopped = errors.New("another shard has confirmed a failure")

// Sync connects a running shard with the rest of its run, through artifacts. It takes the place of a matrix's
// fail-fast, which also cancels a whole wave for one lost runner, and only once the failed job has ended.
type Sync struct {
	Service *ArtifactService
	Shard   string
	Attempt int
	// Journal is the path of the shard's journal, which is uploaded as it grows so that its passes outlive the runner.
	Journal string
	// KeepGoing is set if a failure stops no other shard.
	KeepGoing bool

	cancel       context.CancelCauseFunc
	loops        sync.WaitGroup
	uploads      int
	uploadedName string
	uploadedSize int
}

// Start returns a context that ends with [ErrStopped] when the shard is to stop, at once if that is known already.
func (s *Sync) Start(ctx context.Context) context.Context {
	ctx, s.cancel = context.WithCancelCause(ctx)
	// A failure in these loops needs no answer: the next round tries again, and Close reports what is still wrong.
	s.loops.Go(func() { repeat(ctx, maxProgressInterval, func() { _ = s.uploadProgress(ctx) }) })
	if !s.KeepGoing {
		s.lookForStop(ctx)
		s.loops.Go(func() { repeat(ctx, maxStopInterval, func() { s.lookForStop(ctx) }) })
	}
	return ctx
}

// Close tells the other shards to stop if this one has failed, and uploads the rest of the journal.
func (s *Sync) Close(ctx context.Context, failed bool) error {
	s.cancel(nil)
	s.loops.Wait()
	ctx, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	var stopErr error
	if failed && !s.KeepGoing {
		stopErr = s.stopOthers(ctx)
	}
	return errors.Join(stopErr, s.uploadProgress(ctx))
}

func repeat(ctx context.Context, maxInterval time.Duration, work func()) {
	started := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(max(time.Since(started)/10, time.Second), maxInterval)):
			work()
		}
	}
}

func (s *Sync) lookForStop(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	if found, _ := s.Service.Exists(ctx, workflows.StopArtifact(s.Attempt)); found {
		s.cancel(ErrStopped)
	}
}

func (s *Sync) stopOthers(ctx context.Context) error {
	name := workflows.StopArtifact(s.Attempt)
	err := s.Service.Upload(ctx, name, "failed-shard.txt", []byte(s.Shard))
	if err == nil {
		return nil
	}
	if found, _ := s.Service.Exists(ctx, name); found { // another shard was first
		return nil
	}
	return err
}

// uploadProgress deletes the last upload only once there is a newer one.
func (s *Sync) uploadProgress(ctx context.Context) error {
	journal, _ := os.ReadFile(s.Journal) // there is none before the first try
	if len(journal) <= s.uploadedSize {
		return nil
	}
	s.uploads++
	name := workflows.ProgressArtifact(s.Shard, s.uploads, s.Attempt)
	if err := s.Service.Upload(ctx, name, filepath.Base(s.Journal), journal); err != nil {
		return err
	}
	if s.uploadedName != "" {
		_ = s.Service.Delete(ctx, s.uploadedName) // one that stays repeats lines of the newer one, which is harmless
	}
	s.uploadedName, s.uploadedSize = name, len(journal)
	return nil
}
