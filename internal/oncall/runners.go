package oncall

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// A runner is sick with at least minFaults, if that is sickDeviations standard deviations more than its jobs would
// have had at the rate of the pool's other runners. That rate is taken to be usualRate at least.
const (
	minFaults      = 3
	sickDeviations = 4
	usualRate      = 0.01
)

// Runner is a machine that has had faults, beside the others that took jobs with the same labels.
type Runner struct {
	Name   string   `json:"runner"`
	RunsOn []string `json:"runs_on"`
	Sick   bool     `json:"sick"`
	Jobs   int      `json:"jobs"`
	Faults int      `json:"faults"`
	Rate   float64  `json:"rate"`
	// PoolJobs and PoolRate are of the pool's other runners.
	PoolJobs int     `json:"pool_jobs"`
	PoolRate float64 `json:"pool_rate"`
	// Fault, At and URL describe the latest fault.
	Fault string    `json:"fault"`
	At    time.Time `json:"at"`
	URL   string    `json:"url"`
}

// Runners returns the machines that had a fault in the period, the sick ones first.
func (s *Snapshot) Runners() []Runner {
	runners := []Runner{}
	machines := s.machines()
	for _, pool := range s.pools(func(job Job) bool { return job.Taken() && job.CompletedAt.After(s.Since) }) {
		byName, faults := map[string]Runner{}, 0
		jobs := machines.counted(pool.jobs)
		for _, job := range jobs {
			name := machines.nameOf(job)
			runner := byName[name]
			runner.Name, runner.RunsOn = name, pool.runsOn
			runner.Jobs++
			if job.Fault != "" && !machines.cleared[shardJobOf(job.Job)] {
				faults++
				runner.Faults++
				if job.CompletedAt.After(runner.At) {
					runner.Fault = cmp.Or(machines.faults[shardJobOf(job.Job)], job.Fault)
					runner.At, runner.URL = job.CompletedAt, job.URL
				}
			}
			byName[name] = runner
		}
		for _, runner := range byName {
			if runner.Faults > 0 {
				runners = append(runners, runner.comparedWithPool(len(jobs), faults))
			}
		}
	}
	slices.SortFunc(runners, func(a, b Runner) int {
		return cmp.Or(trueFirst(a.Sick, b.Sick), b.Faults-a.Faults,
			cmp.Compare(a.Name, b.Name), slices.Compare(a.RunsOn, b.RunsOn))
	})
	return runners
}

// comparedWithPool takes the pool's counts, which include the runner's own.
func (r Runner) comparedWithPool(jobs, faults int) Runner {
	r.Rate = float64(r.Faults) / float64(r.Jobs)
	r.PoolJobs = jobs - r.Jobs
	r.PoolRate = float64(faults-r.Faults) / float64(max(r.PoolJobs, 1))
	usual := max(r.PoolRate, usualRate)
	expected := usual * float64(r.Jobs)
	r.Sick = r.Faults >= minFaults && float64(r.Faults) > expected+sickDeviations*math.Sqrt(expected*(1-usual))
	return r
}

// shardJob is a shard's job, as a try names it.
type shardJob struct {
	run     int64
	attempt int
	shard   string
}

func shardJobOf(job github.Job) shardJob {
	_, shard, _ := workflows.ShardOf(job.Name)
	return shardJob{job.RunID, job.Attempt, shard}
}

// machineInfo is what the verdicts say of where jobs ran.
type machineInfo struct {
	names map[shardJob]string
	// faults holds the errors for which shards blamed their machines.
	faults map[shardJob]string
	// cleared holds the jobs whose error a second machine met too.
	cleared map[shardJob]bool
	judged  map[int64]bool
}

func (s *Snapshot) machines() machineInfo {
	m := machineInfo{map[shardJob]string{}, map[shardJob]string{}, map[shardJob]bool{}, map[int64]bool{}}
	for _, run := range s.Judged() {
		m.judged[run.ID] = true
		for _, machine := range run.Outcome.Machines {
			m.names[shardJob{run.ID, machine.Attempt, machine.Shard}] = machine.Name
		}
		for _, try := range run.Outcome.Repeated {
			m.cleared[shardJob{run.ID, try.Attempt, try.Shard}] = true
		}
		for _, try := range run.Outcome.MachineFaults {
			m.faults[shardJob{run.ID, try.Attempt, try.Shard}] = try.Failure.Reason
		}
	}
	return m
}

func (m machineInfo) nameOf(job *Job) string { return cmp.Or(m.names[shardJobOf(job.Job)], job.Runner) }

// counted returns the jobs of a pool that count. Where only verdicts name its machines, a good job of a run whose
// verdict was not read would count for "the others" whichever machine it had, and make every named one look sick.
func (m machineInfo) counted(jobs []*Job) []*Job {
	if !slices.ContainsFunc(jobs, func(job *Job) bool { return m.nameOf(job) != job.Runner }) {
		return jobs
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(job *Job) bool {
		return job.Fault == "" && !m.judged[job.RunID]
	})
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
