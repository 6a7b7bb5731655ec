package states

import (
	"context"

	"github.com/shardline/shardline/internal/ci/history"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// Hindsight finds the failures that the default branch has turned out to share. A verdict knows only what was known
// when its run was planned, and the branch's own run takes as long as the pull request's.
type Hindsight struct {
	client *github.Client
	cfg    *config.Config
	pasts  map[string]*shards.History // by branch; each is read once, and only if a failure needs it
}

// NewHindsight returns one that has read nothing yet.
func NewHindsight(client *github.Client, cfg *config.Config) *Hindsight {
	return &Hindsight{client, cfg, map[string]*shards.History{}}
}

// Revise corrects the causes in the verdict of a pull request's run.
func (h *Hindsight) Revise(ctx context.Context, pull github.PullRequest, facts Facts) {
	if facts.Latest.Verdict == nil {
		return
	}
	pipeline, _ := workflows.PipelineOf(facts.Run.Path)
	for _, result := range facts.Latest.Verdict.Where(shards.Result.CodeFailed) {
		if failure := result.Failure; failure == nil || failure.Signature == "" || failure.Cause == shards.CauseBroken {
			continue
		}
		for _, breakage := range h.past(ctx, pull.BaseBranch).Breakages(pipeline, result.TestID) {
			if breakage.Explains(result, facts.Run.ID) {
				result.Failure.Cause = shards.CauseBroken
			}
		}
	}
}

func (h *Hindsight) past(ctx context.Context, branch string) *shards.History {
	if _, read := h.pasts[branch]; !read {
		h.pasts[branch], _ = history.Store{Client: h.client, DefaultBranch: branch, Config: h.cfg}.Latest(ctx) // no evidence, no claim
	}
	return h.pasts[branch]
}
