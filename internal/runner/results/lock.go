package results

import (
	"fmt"
	"os"

	"github.com/gofrs/flock"
)

// Claim keeps every other shardline out of a results folder until release is called. It makes the folder if need be.
func Claim(dir string) (release func(), err error) {
	busy := fmt.Errorf("another shardline is using %s; wait for it, or give this one other --results", dir)
	return lockFolder(dir, busy)
}

// lockFolder returns the error busy if someone else has the lock. On a file system without locks the work goes ahead.
func lockFolder(dir string, busy error) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, DiskError(err)
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryLock()
	if !locked && err == nil {
		return nil, busy
	}
	return func() { _ = lock.Unlock() }, nil // at worst the lock ends with the process
}
