// Package machine marks the errors of the machine or a service. Unlike bad input, they may be gone on another try.
package machine

import "errors"

// ExitStatus is that of a command which ends with a fault.
const ExitStatus = 3

type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

// Fault marks err, if there is one, as a fault of the machine or a service. Its text stays the same.
func Fault(err error) error {
	if err == nil {
		return nil
	}
	return fault{err}
}

// IsFault reports whether err, or an error that it wraps, was marked by [Fault].
func IsFault(err error) bool {
	return errors.As(err, new(fault))
}
