package oncall

import (
	"cmp"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/github"
)

// Timeline is the jobs of one run, by runner.
type Timeline struct {
	Run        Run
	Start, End time.Time
	// Rows are ordered by pool, and by when the runner took its first job.
	Rows []TimelineRow
}

// TimelineRow is one runner's jobs, in order.
type TimelineRow struct {
	Runner string
	Jobs   []Job
}

// Timeline returns that of the run with that ID, or for 0 of the latest finished run that has a verdict, or else of the
// latest finished one. It is nil if there is no such run, or no runner took a job of it.
func (s *Snapshot) Timeline(id int64) *Timeline {
	candidates := slices.DeleteFunc(slices.Concat(s.Judged(), s.Runs), func(run Run) bool {
		return run.ID != id && (id != 0 || run.Status != github.Completed) || !slices.ContainsFunc(run.Jobs, Job.Taken)
	})
	if len(candidates) == 0 {
		return nil
	}
	jobs := slices.DeleteFunc(slices.Clone(candidates[0].Jobs), func(job Job) bool { return !job.Taken() })
	slices.SortStableFunc(jobs, func(a, b Job) int {
		return cmp.Or(cmp.Compare(poolKey(a.RunsOn), poolKey(b.RunsOn)), a.StartedAt.Compare(b.StartedAt))
	})
	timeline := &Timeline{Run: candidates[0], Start: jobs[0].CreatedAt}
	rows := map[string]int{}
	for _, job := range jobs {
		if _, known := rows[job.Runner]; !known {
			rows[job.Runner] = len(timeline.Rows)
			timeline.Rows = append(timeline.Rows, TimelineRow{Runner: job.Runner})
		}
		row := &timeline.Rows[rows[job.Runner]]
		row.Jobs = append(row.Jobs, job)
		if job.CreatedAt.Before(timeline.Start) {
			timeline.Start = job.CreatedAt
		}
		if end := job.End(s.Now); end.After(timeline.End) {
			timeline.End = end
		}
	}
	return timeline
}
