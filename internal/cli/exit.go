package cli

import (
	"context"
	"errors"
)

// The exit statuses of every command.
const (
	exitOK          = 0
	exitRed         = 1
	exitBadInput    = 2
	exitMachine     = 3
	exitInterrupted = 130
)

// errRed ends a command that has already shown its red result.
var errRed = errors.New("red result")

// blamer is an error that knows whether the machine or a service is at fault, rather than the caller.
type blamer interface {
	error
	MachineFault() bool
}

type machineError struct{ error }

func (machineError) MachineFault() bool { return true }
func (e machineError) Unwrap() error    { return e.error }

// machineFault marks err, if there is one, as the fault of the machine or a service.
func machineFault(err error) error {
	if err == nil {
		return nil
	}
	return machineError{err}
}

func (a *app) exitStatus(err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errRed):
		return exitRed
	case errors.Is(err, context.Canceled):
		a.logf("shardline: interrupted")
		return exitInterrupted
	}
	a.logf("shardline: %v", err)
	if blame, ok := errors.AsType[blamer](err); ok && blame.MachineFault() {
		return exitMachine
	}
	return exitBadInput
}
