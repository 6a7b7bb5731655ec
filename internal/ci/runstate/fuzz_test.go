package runstate

import (
	"testing"

	"github.com/shardline/shardline/internal/github"
)

func FuzzVerdict(f *testing.F) {
	f.Add([]byte(`{"version": 1, "commit": "other", "tests": [{"status": "failed", "tries": [{"outcome": "handed_back", "shard": "a-1"}]}]}`), "Process completed with exit code 3.")
	f.Add([]byte(`{}`), "Error: pod failed to come online:\nErrImagePull")
	f.Add([]byte(`{}`), "Error: failed to run script step: exit code 137")
	f.Fuzz(func(t *testing.T, text []byte, annotation string) {
		verdict := parse(text, github.Run{Event: "pull_request", HeadSHA: "head", Path: "shardline-pr.yml"})
		if verdict != nil && (verdict.Commit != "head" || verdict.Pipeline != "pr") {
			t.Errorf("it speaks for %s in %s", verdict.Commit, verdict.Pipeline)
		}
		attempt := Attempt{
			Verdict: verdict, Jobs: []github.Job{{Name: "wave 1: a-1", Conclusion: github.Failure}},
			Annotations: map[int64][]github.Annotation{0: {{Message: annotation}}},
		}
		if len(attempt.FailedJobs()) != 1 || attempt.IsInfraFailure() && attempt.BlamesCode() {
			t.Errorf("%+v", attempt.FailedJobs())
		}
		attempt.Jobs[0].Steps = []github.Step{{Name: containerStep, Conclusion: github.Failure}}
		if reason := attempt.FailedJobs()[0].Reason; reason == "" {
			t.Errorf("a container that does not start has no reason")
		}
	})
}
