package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// maxRuns is how many runs are asked for their jobs.
const maxRuns = 20

func (r *reader) readRunners() {
	r.Runners = askList(r, "runners", r.client.Runners(r.ctx))
	if r.Repository.InOrganization {
		r.OrganizationRunners = askList(r, "runners", r.client.OrganizationRunners(r.ctx))
	}
	r.Jobs = r.readJobs()
}

// readJobs stops as soon as each set of labels has had a runner.
func (r *reader) readJobs() (found Answer[[]github.Job]) {
	runs := r.recentRuns()
	found.Err = runs.Err
	pending := runnerNeeds(r.Config)
	for i, run := range runs.Value {
		if i == maxRuns {
			found.Err = cmp.Or(found.Err, fmt.Errorf("only the jobs of %d runs were read", maxRuns))
			break
		}
		jobs := ask(r, func(ctx context.Context) ([]github.Job, error) { return r.client.Jobs(ctx, run.ID) })
		found.Value = append(found.Value, jobs.Value...)
		found.Err = cmp.Or(found.Err, jobs.Err)
		pending = slices.DeleteFunc(pending, func(need runnerNeed) bool {
			return slices.ContainsFunc(jobs.Value, need.servedBy)
		})
		if len(pending) == 0 {
			break
		}
	}
	return found
}

// recentRuns returns runs in the order most likely to show every pool soon: in turn each pipeline's newest, its newest
// green ones (red ones may have stopped at the gate), and one of each other workflow, which may use the same runners.
func (r *reader) recentRuns() (found Answer[[]github.Run]) {
	since := r.Now.AddDate(0, 0, -recentDays)
	var lists [][]github.Run
	for _, name := range r.Config.PipelineNames() {
		runs := r.askRuns(github.RunFilter{Workflow: workflows.File(name), Since: since})
		green := slices.DeleteFunc(slices.Clone(runs.Value), func(run github.Run) bool {
			return run.Conclusion != github.Success
		})
		lists = append(lists, runs.Value, green)
		found.Err = cmp.Or(found.Err, runs.Err)
	}
	all := r.askRuns(github.RunFilter{Since: since})
	lists = append(lists, distinct(all.Value, func(run github.Run) int64 { return run.WorkflowID }))
	found.Value = distinct(interleave(lists), func(run github.Run) int64 { return run.ID })
	found.Err = cmp.Or(found.Err, all.Err)
	return found
}

// interleave takes the first run of each list, then the second of each, and so on.
func interleave(lists [][]github.Run) (runs []github.Run) {
	for i := range github.PageSize {
		for _, list := range lists {
			if i < len(list) {
				runs = append(runs, list[i])
			}
		}
	}
	return runs
}

// distinct keeps the first run with each key.
func distinct(runs []github.Run, key func(github.Run) int64) (kept []github.Run) {
	seen := map[int64]bool{}
	for _, run := range runs {
		if !seen[key(run)] {
			seen[key(run)] = true
			kept = append(kept, run)
		}
	}
	return kept
}
