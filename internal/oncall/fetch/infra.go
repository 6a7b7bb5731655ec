package fetch

import (
	"context"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/oncall"
)

// InfraFailures returns, by pull request, the snapshot's runs of open heads that failed through no fault of the code.
// The snapshot must have its [Pulls].
func InfraFailures(ctx context.Context, client *github.Client, s *oncall.Snapshot) (map[int][]github.Run, error) {
	lost, red := map[int][]github.Run{}, s.RedHeads()
	for _, run := range s.Runs {
		pull, found := red[run.ID]
		if !found || !run.Unsuccessful() {
			continue
		}
		attempt, err := runstate.Read(ctx, client, run.Run, run.Attempt)
		if err != nil {
			return nil, err
		}
		if attempt.IsInfraFailure() {
			lost[pull.Number] = append(lost[pull.Number], run.Run)
		}
	}
	return lost, nil
}
