package commands

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
)

// ConfigSource says where to look for a repository's configuration.
type ConfigSource int

// The sources of a configuration.
const (
	CheckoutOnly ConfigSource = iota
	// CheckoutOrGitHub takes the default branch's where the root has none, since on call may have no checkout.
	CheckoutOrGitHub
)

// LoadConfig sets Config and ConfigErr. It accepts a missing configuration, and the valid part of one that has
// problems, because a rerun may be needed to merge the fix.
func (r *Repo) LoadConfig(ctx context.Context, at config.Location, source ConfigSource) error {
	r.Config = &config.Config{}
	cfg, configErr := config.Load(at.ConfigPath(), Names()...)
	if errors.Is(configErr, fs.ErrNotExist) {
		if at.ConfigFile != "" {
			return configErr
		}
		if source == CheckoutOnly {
			return nil
		}
		text, err := r.Client.TextFile(ctx, config.DefaultPath, "", config.MaxSize)
		if errors.Is(err, github.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		cfg, configErr = config.Parse(config.DefaultPath+" on the default branch", text, Names()...)
	}
	r.Config = cmp.Or(cfg, r.Config)
	r.ConfigErr = configErr
	if configErr != nil {
		r.Logf("shardline: %v", configErr)
	}
	return nil
}
