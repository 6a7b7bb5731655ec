package doctor

import (
	"errors"
	"time"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/shards"
)

// Setup is what the checkout says that GitHub should have.
type Setup struct {
	Config *config.Config
	// ConfigPath is relative to the repository's root.
	ConfigPath, ConfigText string
	// Workflows holds the texts that init writes, by path.
	Workflows map[string]string
}

// Answer is a value from GitHub, or why there is none. A list may have both: its start, and why the rest is missing.
type Answer[T any] struct {
	Value T
	Err   error
}

func (a Answer[T]) notFound() bool { return errors.Is(a.Err, github.ErrNotFound) }

// Facts are a setup and GitHub's answers about it.
type Facts struct {
	Setup
	Now        time.Time
	Repository github.Settings
	// Outage is the fault of GitHub or the network after which nothing more was asked.
	Outage error

	Labels map[string]Answer[github.Label]
	// Files holds the default branch's configuration and workflows, by path.
	Files          map[string]Answer[string]
	WorkflowStates Answer[[]github.WorkflowState]

	Protection Answer[[]github.RequiredCheck]
	Rules      Answer[[]github.BranchRule]

	// ActionRepository and ActionSharing are read only for an Action in another repository.
	ActionRepository Answer[github.Settings]
	ActionSharing    Answer[string]
	ActionFile       Answer[string]
	Policy           Answer[github.ActionsPolicy]

	Runners, OrganizationRunners Answer[[]github.Runner]
	// Jobs are those of recent runs.
	Jobs Answer[[]github.Job]

	// HistoryRuns are the newest runs of the kind whose history a plan reads.
	HistoryRuns Answer[[]github.Run]
	History     Answer[*shards.History]
}

// page returns the address of one of the repository's web pages.
func (f *Facts) page(path string) string { return f.Repository.URL + "/" + path }
