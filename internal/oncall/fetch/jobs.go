package fetch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/workflows"
)

// mayHaveJobs skips shardline's comment and watch workflows, which have hundreds of runs a day and test nothing.
func mayHaveJobs(run oncall.Run) bool {
	if run.Status == github.Completed && workflows.IsOwn(run.Path) && runstate.PipelineOf(run.Run) == "" {
		return false
	}
	neverStarted := []string{github.Skipped, github.ActionRequired, github.StartupFailure}
	return run.Attempt > 1 || !slices.Contains(neverStarted, run.Conclusion)
}

func jobsKey(run int64, attempt int) string { return fmt.Sprintf("jobs-%d-%d", run, attempt) }

// readJobs costs one request for up to 100 jobs, and one for each that is [runstate.InDoubt].
func (s fetching) readJobs(ctx context.Context, run *oncall.Run) error {
	if !s.HasPeriod() {
		jobs, err := s.Client.Jobs(ctx, run.ID)
		for _, job := range jobs {
			run.Jobs = append(run.Jobs, withoutSteps(job, ""))
		}
		return github.IgnoreNotFound(err)
	}
	next := 1
	for ; next <= run.Attempt; next++ {
		jobs, found := load[[]oncall.Job](s.Cache, jobsKey(run.ID, next))
		if !found {
			break
		}
		run.Jobs = append(run.Jobs, jobs...)
	}
	if next > run.Attempt {
		return nil
	}
	all, err := s.Client.AllJobs(ctx, run.ID)
	for ; err == nil && next <= run.Attempt; next++ {
		ran := slices.DeleteFunc(slices.Clone(all), func(job github.Job) bool {
			return job.CarriedOver() || cmp.Or(job.Attempt, run.Attempt) != next
		})
		var jobs []oncall.Job
		jobs, err = s.findFaults(ctx, run.Run, ran)
		if err == nil && (next < run.Attempt || run.Status == github.Completed) {
			s.Cache.store(jobsKey(run.ID, next), jobs)
		}
		run.Jobs = append(run.Jobs, jobs...)
	}
	return github.IgnoreNotFound(err)
}

// findFaults returns an attempt's jobs, each with its machine's fault if it had one.
func (s fetching) findFaults(ctx context.Context, run github.Run, jobs []github.Job) ([]oncall.Job, error) {
	inDoubt := slices.DeleteFunc(slices.Clone(jobs), func(job github.Job) bool { return !runstate.InDoubt(job) })
	evidence := runstate.Attempt{Jobs: inDoubt, Foreign: runstate.PipelineOf(run) == ""}
	err := evidence.Annotate(ctx, s.Client)
	evidence.Jobs = jobs
	faults := map[int64]string{}
	for _, job := range evidence.FailedJobs() {
		if job.Class.IsInfra() {
			faults[job.ID] = job.Reason
		}
	}
	var judged []oncall.Job
	for _, job := range jobs {
		if runstate.HandedBack(job) {
			faults[job.ID] = "its tests were handed back"
		}
		judged = append(judged, withoutSteps(job, faults[job.ID]))
	}
	return judged, err
}

func withoutSteps(job github.Job, fault string) oncall.Job {
	stopped := runstate.Stopped(job)
	job.Steps = nil
	job.CreatedAt = cmp.Or(job.CreatedAt, job.StartedAt)
	return oncall.Job{Job: job, Fault: fault, Stopped: stopped}
}
