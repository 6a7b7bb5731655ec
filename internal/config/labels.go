package config

import (
	"slices"
	"strings"
)

// TagLabels returns the labels that /tag-run-ci-label always adds, and those that each of its arguments adds.
// SGLang's labels are the defaults.
func (c *Config) TagLabels() (always []string, byArgument map[string][]string) {
	byArgument = map[string][]string{"extra": {"run-ci-extra"}}
	for name, pipeline := range c.Pipelines {
		byArgument[strings.ToLower(name)] = pipeline.Label
	}
	always = []string{"run-ci"}
	if main, err := c.Pipeline(""); err == nil && len(c.Pipelines[main.Name].Label) > 0 {
		always = c.Pipelines[main.Name].Label
	}
	if len(c.Commands.Label) > 0 {
		always = c.Commands.Label
	}
	return slices.Clone(always), byArgument
}

// NeededLabels returns the labels that a repository must have, sorted: those that its pipelines ask for, and those that
// /tag-run-ci-label adds for workflows of the project's own.
func (c *Config) NeededLabels() []string {
	labels := slices.Clone(c.Commands.Label)
	if !c.HasTests() {
		labels, _ = c.TagLabels()
	}
	for _, pipeline := range c.Pipelines {
		labels = append(labels, pipeline.Label...)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}
