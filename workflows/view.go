package workflows

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/shards"
)

// view is what a template sees.
type view struct {
	*config.Config
	ConfigPath string
	// Name is the pipeline's, or one such as Tests.
	Name     string
	Pipeline config.Pipeline
	// Wave is set within the job of a wave.
	Wave int
}

func (v view) InWave(wave int) view { v.Wave = wave; return v }

func (v view) Recovery() bool { return v.Wave == shards.RecoveryWave }

// OfPullRequest is true in the workflow that is dispatched on the default branch with a pull request's commit.
func (v view) OfPullRequest() bool { return v.Name == Tests }

func (v view) CustomConfig() bool { return v.ConfigPath != config.DefaultPath }

func (v view) On(event string) bool { return slices.Contains(v.Pipeline.Events, event) }

// WritesHistory is true in a workflow whose runs of the default branch are trusted.
func (v view) WritesHistory() bool { return v.On("push") || v.On("schedule") }

func (v view) Cron() string { return cmp.Or(v.Pipeline.Cron, "17 2 * * *") }

// Builds maps each build job of this workflow to the pipelines that have it.
func (v view) Builds() map[string][]string {
	builds := map[string][]string{}
	for _, name := range v.PipelineNames() {
		for _, build := range v.Pipelines[name].Build {
			if name == v.Name || v.OfPullRequest() {
				builds[build] = append(builds[build], name)
			}
		}
	}
	return builds
}

// BuildJobs returns the ids of the build jobs.
func (v view) BuildJobs() []string {
	var ids []string
	for _, name := range slices.Sorted(maps.Keys(v.Builds())) {
		ids = append(ids, "build-"+name)
	}
	return ids
}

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
