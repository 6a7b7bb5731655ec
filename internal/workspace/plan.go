package workspace

import (
	"context"
	"errors"
	"time"

	"github.com/shardline/shardline/internal/ci/quarantine"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/project"
	"github.com/shardline/shardline/shards"
)

// Project reads the configuration and the tests of the checkout.
func (w *Workspace) Project(ctx context.Context) (*project.Project, error) {
	cfg, err := w.LoadTestConfig()
	if err != nil {
		return nil, err
	}
	p, err := project.Open(ctx, w.Root, cfg)
	if err == nil {
		p.ConfigFile = w.ConfigInRepository()
	}
	return p, err
}

// Plan makes a plan under the trusted quarantine, and logs its notes.
func (w *Workspace) Plan(ctx context.Context, p *project.Project, options project.PlanOptions) (*shards.Plan, error) {
	options.Quarantine = w.Quarantine(ctx, p.Config.Quarantine)
	plan, notes, err := p.Plan(options)
	for _, note := range notes {
		w.Logf("%s", format.Plain(note))
	}
	if problems, ok := errors.AsType[shards.BadChangeError](err); ok {
		w.Logf("shardline: the change touches a test file that has a problem:")
		terminal.Problems(w.Stderr, problems)
		return nil, ErrRed
	}
	return plan, err
}

// Quarantine returns the files whose failures do not block today, each with its reason.
func (w *Workspace) Quarantine(ctx context.Context, own config.Quarantine) map[string]string {
	trusted, err := quarantine.Trusted(ctx, w.Getenv, w.Location, own)
	if err != nil && len(own) > 0 {
		w.Logf("no test is in quarantine, since the base branch's configuration cannot be read: %v", err)
	}
	return trusted.Active(time.Now())
}
