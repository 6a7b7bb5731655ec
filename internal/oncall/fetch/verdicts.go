package fetch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/workflows"
)

func mayHaveVerdict(run oncall.Run) bool {
	_, ofPipeline := workflows.PipelineOf(run.Path)
	return ofPipeline && run.Status == github.Completed && mayHaveJobs(run)
}

// chooseVerdicts leaves out the many runs that a newer push cancelled, unless they have more to tell, and counts
// those for which a sample has no room.
func (s fetching) chooseVerdicts(need Need) (chosen []*oncall.Run) {
	const day = 24 * time.Hour
	room := len(s.Runs)
	if need&Sample != 0 {
		room = verdictsPerDay * max(1, int(s.Client.Now().Sub(s.Since).Round(day)/day))
	}
	red := s.RedHeads()
	for _, run := range s.where(mayHaveVerdict) {
		counts := need&(Verdicts|Sample) != 0 && (run.Conclusion != github.Cancelled || run.Attempt > 1)
		faulty := slices.ContainsFunc(run.Jobs, func(job oncall.Job) bool { return job.Fault != "" })
		blocked := red[run.ID].Open && len(s.History.BreakagesAt(run.Pipeline(), run.ID)) > 0
		if counts && len(chosen) < room || faulty && need&Evidence != 0 || blocked {
			chosen = append(chosen, run)
		} else if counts {
			s.Unread++
		}
	}
	return chosen
}

func verdictKey(run *oncall.Run) string { return fmt.Sprintf("verdict-%d-%d", run.ID, run.Attempt) }

// readVerdicts reads the verdict of each run's latest attempt, which covers the earlier ones. Each costs one request,
// since a list of the repository's artifacts finds a hundred at a time.
func (s fetching) readVerdicts(ctx context.Context, runs []*oncall.Run) {
	unknown := slices.DeleteFunc(runs, func(run *oncall.Run) (found bool) {
		run.Outcome, found = load[*oncall.Outcome](s.Cache, verdictKey(run))
		return found
	})
	artifacts, err := s.findVerdicts(ctx, unknown)
	if err != nil {
		s.stop(err)
		return
	}
	s.each("reading verdicts", unknown, func(run *oncall.Run) error {
		if artifact, found := artifacts[run.ID]; found {
			verdict, err := runstate.Download(ctx, s.Client, run.Run, artifact)
			if err != nil {
				return err
			}
			if verdict != nil {
				run.Outcome = oncall.OutcomeOf(verdict)
			}
		}
		s.Cache.store(verdictKey(run), run.Outcome)
		return nil
	})
}

// findVerdicts returns the verdict artifacts by their runs. A run without one has none in the map.
func (s fetching) findVerdicts(ctx context.Context, runs []*oncall.Run) (map[int64]github.Artifact, error) {
	byAttempt := map[int]map[int64]github.Run{}
	for _, run := range runs {
		if byAttempt[run.Attempt] == nil {
			byAttempt[run.Attempt] = map[int64]github.Run{}
		}
		byAttempt[run.Attempt][run.ID] = run.Run
	}
	found := map[int64]github.Artifact{}
	for attempt, missing := range byAttempt {
		if err := s.searchVerdicts(ctx, attempt, missing, found); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// searchVerdicts goes through the repository's list, whose order says nothing of what is still to come. Once the pages
// since the last find have cost as much as asking each missing run would, it does that instead.
func (s fetching) searchVerdicts(
	ctx context.Context, attempt int, missing map[int64]github.Run, found map[int64]github.Artifact,
) error {
	sinceLastFind := 0
	filter := github.ArtifactFilter{Name: workflows.VerdictArtifact(attempt)}
	for artifact, err := range s.Client.Artifacts(ctx, filter) {
		if err != nil {
			return err
		}
		sinceLastFind++
		if run, wanted := missing[artifact.RunID]; wanted && !artifact.CreatedAt.Before(run.StartedAt) {
			found[run.ID] = artifact
			sinceLastFind = 0
			delete(missing, run.ID)
		}
		if sinceLastFind >= len(missing)*github.PageSize {
			return s.askEachRun(ctx, missing, found)
		}
	}
	return nil
}

func (s fetching) askEachRun(ctx context.Context, runs map[int64]github.Run, found map[int64]github.Artifact) error {
	for _, run := range runs {
		artifact, err := runstate.VerdictArtifact(ctx, s.Client, run)
		if github.IgnoreNotFound(err) != nil { // a run can be deleted
			return err
		}
		if artifact.ID != 0 {
			found[run.ID] = artifact
		}
	}
	return nil
}
