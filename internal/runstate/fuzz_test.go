package runstate

import (
	"testing"

	"github.com/shardline/shardline/internal/github"
)

func FuzzVerdict(f *testing.F) {
	f.Add([]byte(`{"version": 1, "commit": "other", "tests": [{"status": "failed", "tries": [{"outcome": "handed_back", "shard": "a-1"}]}]}`), "Process completed with exit code 3.")
	f.Fuzz(func(t *testing.T, text []byte, annotation string) {
		verdict, err := parse(text, github.Run{Event: "pull_request", HeadSHA: "head", Path: "shardline-pr.yml"})
		if err == nil && (verdict.Commit != "head" || verdict.Pipeline != "pr") {
			t.Errorf("it speaks for %s in %s", verdict.Commit, verdict.Pipeline)
		}
		attempt := Attempt{
			Verdict: verdict, Jobs: []github.Job{{Name: "wave 1: a-1", Conclusion: github.Failure}},
			Annotations: map[int64][]github.Annotation{0: {{Message: annotation}}},
		}
		if len(attempt.FailedJobs()) != 1 || attempt.LostToFleet() && attempt.BlamesCode() {
			t.Errorf("%+v", attempt.FailedJobs())
		}
	})
}
