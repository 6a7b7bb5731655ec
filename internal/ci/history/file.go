// Package history keeps a [shards.History]: in a file on this machine, and in the artifacts of trusted runs.
package history

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/shardline/shardline/internal/runner/local"
	"github.com/shardline/shardline/internal/text/textfile"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// FileName is the name of a history's file, in an artifact or among a checkout's local files.
const FileName = workflows.HistoryFile

// The largest history that is read. [shards.History.Merge] keeps one smaller.
const (
	maxSize    = 64 << 20
	maxObjects = 250_000
)

// Read reads a history's file.
func Read(file string) (*shards.History, error) {
	data, err := textfile.Read(file, maxSize)
	if err != nil {
		return nil, err
	}
	h, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return h, nil
}

func parse(data []byte) (*shards.History, error) {
	if err := textfile.LimitJSON(data, maxObjects); err != nil {
		return nil, err
	}
	return shards.ParseHistory(data)
}

// Write replaces a history's file in one step.
func Write(file string, h *shards.History) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return renameio.WriteFile(file, data, 0o644, renameio.WithTempDir(filepath.Dir(file)))
}

// AddLocal adds a run on this machine to the checkout's history. One that is missing or damaged is started again.
func AddLocal(root string, verdict *shards.Verdict) error {
	// A resumed run has the same first try and more tries, and so replaces what it left before.
	run := shards.PastRun{Local: true}
	for _, result := range verdict.Tests {
		for _, try := range result.Tries {
			run.Attempt++
			if run.Attempt == 1 || try.Started.Before(run.Time) {
				run.ID, run.Time = try.Started.UnixMicro(), try.Started
			}
		}
	}
	if run.Attempt == 0 {
		return nil
	}
	if _, err := local.StateDir(root); err != nil {
		return err
	}
	file := LocalFile(root)
	lock := flock.New(file + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	past, _ := Read(file)
	return Write(file, past.Fold(run, verdict))
}
