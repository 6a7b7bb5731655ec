package workflows

import (
	"path"
	"slices"
)

// IsWake reports whether a workflow's path or file name is that of [Wake].
func IsWake(file string) bool { return path.Base(file) == File(Wake) }

// Watched returns the names of the workflows whose end starts [Watch]. Its own is never among them, or it would not stop.
func (v view) Watched() []string {
	names := []string{Title(Wake)}
	for _, pipeline := range v.PipelineNames() {
		names = append(names, Title(pipeline))
	}
	if v.HasTests() {
		names = append(names, Title(Tests))
	}
	return slices.DeleteFunc(append(names, v.Watch.After...), func(name string) bool { return name == Title(Watch) })
}
