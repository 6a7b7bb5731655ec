package cli

import "runtime/debug"

// version returns what Go recorded of the source: a release's tag, or a pseudo-version that names the commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "unknown (built outside a git clone, or with -buildvcs=false)"
}
