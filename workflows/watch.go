package workflows

import (
	"path"
	"strings"
)

// IsWake reports whether a workflow's path or file name is that of [Wake].
func IsWake(file string) bool { return path.Base(file) == File(Wake) }

// Watched returns patterns for the names of the workflows whose end starts [Watch]. Its own is never among them, or it would not stop.
func (v view) Watched() []string {
	names := []string{Title(Wake)}
	for _, pipeline := range v.PipelineNames() {
		names = append(names, Title(pipeline))
	}
	if v.HasTests() {
		names = append(names, Title(Tests))
	}
	// GitHub reads each as a glob, and refuses the whole workflow over a name such as "C++".
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "+", `\+`, "[", `\[`, "]", `\]`, "!", `\!`)
	for _, name := range v.Watch.After {
		if name != Title(Watch) {
			names = append(names, literal.Replace(name))
		}
	}
	return names
}
