package runstate

import (
	"testing"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/shards"
)

func TestAGreenAttemptWithALostShardDoesNotCountAsLost(t *testing.T) {
	for job, want := range map[string]bool{"recovery: npu-r1": false, "pr verdict": true} {
		attempt := Attempt{
			Jobs:        []github.Job{{ID: 1, Name: job, Status: github.Completed, Conclusion: github.Failure}},
			Annotations: map[int64][]github.Annotation{1: {{Message: githubtest.RunnerLost}}},
			Verdict:     &shards.Verdict{Conclusion: shards.ConclusionSuccess},
		}
		if !attempt.IsInfraFailure() || attempt.countsAsLost() != want {
			t.Errorf("with %s lost, countsAsLost is %v, want %v", job, attempt.countsAsLost(), want)
		}
	}
}
