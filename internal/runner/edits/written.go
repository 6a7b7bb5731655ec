package edits

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"

	"github.com/shardline/shardline/internal/runner/local"
	"github.com/shardline/shardline/internal/runner/results"
)

const writtenFile = "written.json"

// written is what tests have written into a checkout at one commit. It is no edit.
type written struct {
	Commit string           `json:"commit"`
	Files  map[string]write `json:"files"`
}

// write holds a file's digests before and after the tests. Before is "" if it was as in the commit.
type write struct {
	Before string `json:"before,omitempty"`
	After  string `json:"after"`
}

// readWritten returns an empty record if the file is missing or damaged. All that differs is then an edit.
func readWritten(root, commit string) written {
	var stored written
	text, _ := os.ReadFile(filepath.Join(root, local.StateFolder, writtenFile))
	if json.Unmarshal(text, &stored) != nil || stored.Commit != commit || stored.Files == nil {
		return written{commit, map[string]write{}}
	}
	return stored
}

// undo puts back each file that is still as the tests left it.
func (w written) undo(found files) files {
	edits := files{}
	for path, digest := range found {
		if write := w.Files[path]; write.After == digest {
			digest = write.Before
		}
		if digest != "" {
			edits[path] = digest
		}
	}
	return edits
}

// NoteWrites records that whatever has changed since s was written by tests.
func (s State) NoteWrites(ctx context.Context) error {
	if s.commit == "" {
		return nil
	}
	changed, err := differing(ctx, s.root)
	maps.DeleteFunc(changed, func(path, digest string) bool { return s.found[path] == digest })
	if len(changed) == 0 {
		return err
	}
	return local.UpdateStateFile(s.root, writtenFile, func(file string) error {
		record := readWritten(s.root, s.commit)
		for path, digest := range changed {
			record.Files[path] = write{Before: s.edits[path], After: digest}
		}
		return results.WriteJSON(file, record)
	})
}
