package results

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// Claim keeps every other claimant out of a results folder, which it makes if need be, until release is called.
func Claim(dir string) (release func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, DiskError(err)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, DiskError(err)
	}
	release = func() { _ = unlockAndClose(folder) } // nothing was written to it
	if !tryLock(folder) {
		release()
		return nil, fmt.Errorf("another shardline is using %s; wait for it, or give this one other --results", dir)
	}
	return release, nil
}

// tryLock reports false only if someone else has the lock: on a file system without locks the work goes ahead.
func tryLock(file *os.File) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// unlockAndClose does not leave the unlocking to Close, since a child that another goroutine has just forked
// holds the file too, until it starts its program.
func unlockAndClose(file *os.File) error {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) // fails only where tryLock got no lock
	return file.Close()
}
