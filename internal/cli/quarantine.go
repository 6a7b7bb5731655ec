package cli

import (
	"context"
	"time"

	"github.com/shardline/shardline/internal/action"
	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/project"
)

// quarantine returns the files whose failures do not block. A change cannot excuse its own: where one is under test,
// the quarantine is its base's, and there is none if that cannot be read.
func (a *app) quarantine(ctx context.Context, own config.Quarantine) map[string]string {
	base, err := action.BaseCommit(ctx, a.getenv, a.root)
	if err == nil && base == "" {
		return own.Active(time.Now())
	}
	var ofBase config.Quarantine
	if err == nil {
		ofBase, err = project.QuarantineAt(ctx, a.root, base, a.configInRepository(), commands.Names()...)
	}
	if err != nil && len(own) > 0 {
		a.logf("no test is in quarantine, since the base branch's configuration cannot be read: %v", err)
	}
	return ofBase.Active(time.Now())
}
