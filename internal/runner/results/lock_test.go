package results

import (
	"path/filepath"
	"syscall"
	"testing"
)

// descriptorOf returns the descriptor with which this process has the path open.
func descriptorOf(t *testing.T, path string) int {
	t.Helper()
	var want, got syscall.Stat_t
	if err := syscall.Stat(path, &want); err != nil {
		t.Fatal(err)
	}
	for fd := range 1024 {
		if syscall.Fstat(fd, &got) == nil && got.Dev == want.Dev && got.Ino == want.Ino {
			return fd
		}
	}
	t.Fatalf("%s is not open", path)
	return -1
}

// A child holds a copy of every open file between its fork and its exec.
func TestClosedJournalIsFreeWhileAChildStillHoldsIt(t *testing.T) {
	dir := t.TempDir()
	first, err := Open(dir, "npu.0", 1)
	if err != nil {
		t.Fatal(err)
	}
	inherited, err := syscall.Dup(descriptorOf(t, filepath.Join(dir, Folder("npu.0", 1))))
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(inherited)
	if _, err := Open(dir, "npu.0", 1); err == nil {
		t.Error("two writers have the journal")
	}
	first.Close()
	second, err := Open(dir, "npu.0", 1)
	if err != nil {
		t.Fatal(err)
	}
	second.Close()
}
