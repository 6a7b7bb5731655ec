package cli

import (
	"context"
	"errors"

	"github.com/shardline/shardline/internal/machine"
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
	if machine.IsFault(err) {
		return exitMachine
	}
	return exitBadInput
}
