package commands

import (
	"slices"

	"github.com/shardline/shardline/internal/config"
)

// NeededLabels returns the labels that a repository must have, sorted: those that its pipelines ask for, and those that
// /tag-run-ci-label adds for workflows of the project's own.
func NeededLabels(cfg *config.Config) []string {
	labels := slices.Clone(cfg.Commands.Label)
	if !cfg.HasTests() {
		labels = slices.Clone(labelsByWord(cfg)[""])
	}
	for _, pipeline := range cfg.Pipelines {
		labels = append(labels, pipeline.Label...)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}
