package results

import (
	"syscall"
	"testing"
)

// A child holds a copy of every open file between its fork and its exec.
func TestClosedJournalIsFreeWhileAChildStillHoldsIt(t *testing.T) {
	dir := t.TempDir()
	first, err := Open(dir, "npu.0", 1)
	if err != nil {
		t.Fatal(err)
	}
	inherited, err := syscall.Dup(int(first.journal.Fd()))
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
