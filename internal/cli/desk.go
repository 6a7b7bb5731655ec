package cli

import (
	"context"
	"errors"
	"io/fs"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
)

// configSource says where a command that works on GitHub looks for the configuration.
type configSource int

const (
	fromCheckout configSource = iota
	// fromAnywhere takes the default branch's where the root has none, since on call may have no checkout.
	fromAnywhere
)

// desk does without a configuration, and with the sound part of a faulty one: a rerun may be what lets its repair merge.
func (a *app) desk(ctx context.Context, source configSource) (commands.Repo, error) {
	cfg, configErr := config.Load(a.configPath(), commands.Names()...)
	missing := errors.Is(configErr, fs.ErrNotExist)
	if missing && a.configFile != "" {
		return commands.Repo{}, configErr
	}
	client, err := a.github(ctx)
	if err != nil {
		return commands.Repo{}, err
	}
	if missing && source == fromAnywhere {
		text, err := client.TextFile(ctx, config.DefaultPath, config.MaxSize)
		if missing = errors.Is(err, github.ErrNotFound); err != nil && !missing {
			return commands.Repo{}, err
		}
		cfg, configErr = config.Parse(config.DefaultPath+" on the default branch", text, commands.Names()...)
	}
	desk := commands.Repo{Root: a.root, Config: &config.Config{}, Client: client, Logf: a.logf}
	if missing {
		return desk, nil
	}
	if desk.ConfigErr = configErr; configErr != nil {
		a.logf("shardline: %v", configErr)
	}
	if cfg != nil {
		desk.Config = cfg
	}
	return desk, nil
}
