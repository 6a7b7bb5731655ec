package doctor

import (
	"errors"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/history"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

func checkHistory(f *Facts) Findings {
	if !f.Config.HasTests() {
		return nil
	}
	subject, branch := about(workflows.HistoryArtifact), f.Repository.DefaultBranch
	sources := history.Store{DefaultBranch: branch, Config: f.Config}.Sources()
	switch {
	case len(sources) == 0:
		return Findings{subject.problem("no pipeline runs on push or schedule, so plans have only est_time to go by").
			fix(`Add push or schedule to a pipeline's events, and run "shardline init".`)}
	case sources[0].Event == "push" && !shards.Globs(f.Config.Workflows.Branches).Match(branch):
		return Findings{subject.problem("a push to %s starts no pipeline, so plans find no history", branch).
			fix(`Add %s to workflows.branches, and run "shardline init".`, branch)}
	default:
		return Findings{checkWritten(f, sources[0])}
	}
}

// checkWritten compares the history that a plan would get with the latest run that should have added to it.
func checkWritten(f *Facts, source github.RunFilter) Finding {
	subject, page := about(workflows.HistoryArtifact), f.page("actions/workflows/"+source.Workflow)
	past, err := f.History.Value, f.History.Err
	switch {
	case f.HistoryRuns.Err != nil:
		return subject.cannotRead(f.HistoryRuns.Err, page)
	case errors.Is(err, github.ErrForbidden), errors.Is(err, github.ErrBadToken), machine.IsFault(err):
		return subject.cannotRead(err, page)
	}
	ended := slices.IndexFunc(f.HistoryRuns.Value, func(run github.Run) bool {
		return !run.Fork && !slices.Contains([]string{"", github.Cancelled, github.Skipped}, run.Conclusion)
	})
	if ended < 0 {
		return subject.unknown("no %s run of %s has ended on %s yet", source.Event, source.Workflow, source.Branch).
			fix("Run doctor again after one has.")
	}
	latest := f.HistoryRuns.Value[ended]
	day := latest.UpdatedAt.Format(time.DateOnly)
	const readLog = "Read the plan and verdict jobs of %s. The next run that makes a plan writes the history again."
	switch {
	case err != nil:
		return subject.problem("plans get no history, though a run ended on %s: %v", day, err).fix(readLog, latest.URL)
	case !past.Has(latest.ID, 1):
		return subject.problem("the latest run, of %s, did not add to it", day).fix(readLog, latest.URL)
	default:
		return subject.ok("it holds %s, up to the latest, of %s", format.Count(len(past.Runs), "run"), day)
	}
}
