// Package machine tells the errors of the machine or a service, which may be gone on another try, from the caller's own.
package machine

import "errors"

// blamer is an error that knows whose fault it is.
type blamer interface {
	error
	MachineFault() bool
}

type machineError struct{ error }

func (machineError) MachineFault() bool { return true }
func (e machineError) Unwrap() error    { return e.error }

// Machine marks err, if there is one, as the fault of the machine or a service.
func Machine(err error) error {
	if err == nil {
		return nil
	}
	return machineError{err}
}

// IsMachine reports whether err was marked by [Machine], or says so itself with a method MachineFault() bool.
// Where several errors in its chain know, the outermost decides.
func IsMachine(err error) bool {
	knowing, ok := errors.AsType[blamer](err)
	return ok && knowing.MachineFault()
}
