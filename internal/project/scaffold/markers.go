package scaffold

import (
	_ "embed"

	"github.com/shardline/shardline/internal/backend"
)

//go:embed markers.py
var markerFunction string

// Markers returns a Python module from which tests can import the register function of each backend.
func Markers() string {
	module := markerFunction + "\n\n"
	for _, name := range backend.Names() {
		module += "register_" + name + "_ci = _marker\n"
	}
	return module
}
