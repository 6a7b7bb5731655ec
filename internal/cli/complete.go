package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/backend"
	"github.com/shardline/shardline/internal/project"
)

// addCompletions lets a shell complete the project's own names, in every command that takes them.
func (a *app) addCompletions(cmd *cobra.Command) {
	backends := cobra.FixedCompletions(backend.Names(), cobra.ShellCompDirectiveNoFileComp)
	files := a.completeFrom(func(p *project.Project) []string { return p.Files })
	if cmd.Name() == "coverage" { // elsewhere --backend names the kind of device
		_ = cmd.RegisterFlagCompletionFunc("backend", backends)
	}
	for flag, complete := range map[string]cobra.CompletionFunc{
		"pipeline": a.completeFrom(func(p *project.Project) []string { return p.Config.PipelineNames() }),
		"pool":     a.completeFrom(func(p *project.Project) []string { return slices.Sorted(maps.Keys(p.Config.Pools)) }),
		"suite":    a.completeFrom((*project.Project).Suites),
		"explain":  files,
		"hw":       backends,
		"backend":  cobra.FixedCompletions(backend.NamesWithDriver(), cobra.ShellCompDirectiveNoFileComp),
	} {
		_ = cmd.RegisterFlagCompletionFunc(flag, complete) // fails for a flag that this command lacks, or that has its function
	}
	_, _ = cmd.MarkFlagDirname("results"), cmd.MarkPersistentFlagDirname("directory") // likewise
	switch {
	case strings.Contains(cmd.Use, "TEST"):
		cmd.ValidArgsFunction = files
	case cmd.ValidArgsFunction == nil && (cmd.Use == cmd.Name() || strings.Contains(cmd.Use, "PULL")):
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, child := range cmd.Commands() {
		a.addCompletions(child)
	}
}

func (a *app) completeFrom(names func(*project.Project) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		p, err := a.project(cmd.Context())
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return slices.DeleteFunc(names(p), func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}
