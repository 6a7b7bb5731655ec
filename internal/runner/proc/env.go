package proc

import (
	"slices"
	"strings"
)

// LookupEnv is [os.LookupEnv] for a list of NAME=value pairs, in which the last of a name counts.
func LookupEnv(env []string, name string) (value string, set bool) {
	for _, pair := range slices.Backward(env) {
		if value, set := strings.CutPrefix(pair, name+"="); set {
			return value, true
		}
	}
	return "", false
}
