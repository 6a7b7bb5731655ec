package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/shardline/shardline/shards"
)

// Writer stores what one attempt at one shard yields.
type Writer struct {
	root, folder string
	journal      *os.File
}

// Folder returns where an attempt at a shard is stored, within the results folder.
func Folder(shard string, attempt int) string {
	return fmt.Sprintf("%s/attempt-%d", shard, attempt)
}

// JournalPath returns the path of the journal of an attempt at a shard.
func JournalPath(dir, shard string, attempt int) string {
	return filepath.Join(dir, Folder(shard, attempt), journalName)
}

// Open opens the shard's journal for appending. Only one process can hold it at a time.
func Open(dir, shard string, attempt int) (*Writer, error) {
	w := &Writer{root: dir, folder: Folder(shard, attempt)}
	if err := os.MkdirAll(filepath.Join(dir, w.folder), 0o777); err != nil {
		return nil, DiskError(err)
	}
	var err error
	if w.journal, err = os.OpenFile(JournalPath(dir, shard, attempt), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o666); err != nil {
		return nil, DiskError(err)
	}
	if !tryLock(w.journal) {
		w.Close()
		return nil, fmt.Errorf("another shardline is running the shard %s in %s", shard, dir)
	}
	if err := w.endTornLine(); err != nil {
		w.Close()
		return nil, DiskError(err)
	}
	return w, nil
}

// endTornLine keeps the half line of a killed process from swallowing the next entry.
func (w *Writer) endTornLine() error {
	size, err := w.journal.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return err
	}
	var last [1]byte
	if _, err = w.journal.ReadAt(last[:], size-1); err == nil && last[0] != '\n' {
		_, err = w.journal.WriteString("\n")
	}
	return err
}

// Append adds a line to the journal. It is with the kernel on return, so it outlives a kill of this process.
func (w *Writer) Append(entry shards.Entry) error {
	return DiskError(json.NewEncoder(w.journal).Encode(entry))
}

// Close closes the journal.
func (w *Writer) Close() error {
	return DiskError(unlockAndClose(w.journal))
}

// Log takes the output of one try.
type Log struct {
	// Name is the log's path within the results folder.
	Name string
	file *os.File
}

// CreateLog starts a log for a try at the test. It never replaces another.
func (w *Writer) CreateLog(test shards.TestID) (*Log, error) {
	base := []rune(strings.TrimSuffix(path.Base(test.Path()), ".py"))
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s/%s.%d.log", w.folder, string(base[:min(len(base), 60)]), n)
		file, err := os.OpenFile(filepath.Join(w.root, name), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
		if !errors.Is(err, fs.ErrExist) {
			return &Log{name, file}, DiskError(err)
		}
	}
}

func (l *Log) Write(p []byte) (int, error) {
	n, err := l.file.Write(p)
	return n, DiskError(err)
}

// Close closes the log.
func (l *Log) Close() error {
	return DiskError(l.file.Close())
}
