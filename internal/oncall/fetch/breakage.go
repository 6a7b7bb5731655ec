package fetch

import (
	"context"
	"errors"

	"github.com/shardline/shardline/internal/ci/history"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/oncall"
)

// readBreakage goes by the default branch's configuration, which says what writes the history. It needs no checkout.
func (s fetching) readBreakage(ctx context.Context) error {
	repository, err := s.Client.Repository(ctx)
	if err != nil {
		return err
	}
	text, err := s.Client.TextFile(ctx, s.ConfigPath, "", config.MaxSize)
	if err != nil {
		return github.IgnoreNotFound(err)
	}
	s.DefaultBranch = repository.DefaultBranch
	cfg, err := config.Parse(s.ConfigPath+" on "+s.DefaultBranch, text)
	if cfg == nil {
		return err
	}
	s.History, err = history.Store{Client: s.Client, DefaultBranch: s.DefaultBranch, Config: cfg}.Gather(ctx)
	if s.History == nil {
		return github.IgnoreNotFound(err)
	}
	return s.readSuspects(ctx)
}

func (s fetching) readSuspects(ctx context.Context) error {
	s.Between = map[oncall.Span][]github.Commit{}
	for _, broken := range s.Broken() {
		span := broken.Span()
		if _, known := s.Between[span]; known || span.Good == "" || span.Good == span.Bad {
			continue
		}
		key := "commits-" + span.Good + "-" + span.Bad
		commits, found := load[[]github.Commit](s.Cache, key)
		if !found {
			comparison, err := s.Client.Compare(ctx, span.Good, span.Bad)
			if err != nil && !errors.Is(err, github.ErrNotFound) { // a force push may have removed either
				return err
			}
			commits = comparison.Commits
			s.Cache.store(key, commits)
		}
		s.Between[span] = commits
	}
	return nil
}
