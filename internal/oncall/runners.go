package oncall

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// A runner is sick with at least leastFaults, if that is sickDeviations standard deviations more than its jobs would
// have had at the rate of the pool's other runners. That rate is taken to be usualRate at least.
const (
	leastFaults    = 3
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
	evidence, machines := s.handBacks(), s.machines()
	for _, pool := range s.pools(func(job Job) bool { return job.Taken() && job.CompletedAt.After(s.Since) }) {
		byName, faults := map[string]Runner{}, 0
		jobs := machines.counted(pool.jobs)
		for _, job := range jobs {
			name := machines.nameOf(job)
			runner := byName[name]
			runner.Name, runner.RunsOn = name, pool.runsOn
			runner.Jobs++
			if job.Fault != "" {
				faults++
				if runner.Faults++; job.CompletedAt.After(runner.At) {
					runner.Fault, runner.At, runner.URL = cmp.Or(evidence[placeOf(job.Job)], job.Fault), job.CompletedAt, job.URL
				}
			}
			byName[name] = runner
		}
		for _, runner := range byName {
			if runner.Faults > 0 {
				runners = append(runners, runner.against(len(jobs), faults))
			}
		}
	}
	slices.SortFunc(runners, func(a, b Runner) int {
		return cmp.Or(trueFirst(a.Sick, b.Sick), b.Faults-a.Faults, cmp.Compare(a.Name, b.Name), slices.Compare(a.RunsOn, b.RunsOn))
	})
	return runners
}

// against compares the runner with its pool, whose counts include its own.
func (r Runner) against(jobs, faults int) Runner {
	r.Rate, r.PoolJobs = float64(r.Faults)/float64(r.Jobs), jobs-r.Jobs
	r.PoolRate = float64(faults-r.Faults) / float64(max(r.PoolJobs, 1))
	usual := max(r.PoolRate, usualRate)
	expected := usual * float64(r.Jobs)
	r.Sick = r.Faults >= leastFaults && float64(r.Faults) > expected+sickDeviations*math.Sqrt(expected*(1-usual))
	return r
}

// place is a shard's job, as a try names it.
type place struct {
	run     int64
	attempt int
	shard   string
}

func placeOf(job github.Job) place {
	_, shard, _ := workflows.ShardOf(job.Name)
	return place{job.RunID, job.Attempt, shard}
}

// machineNames is what the verdicts say of where jobs ran.
type machineNames struct {
	names  map[place]string
	judged map[int64]bool
}

func (s *Snapshot) machines() machineNames {
	m := machineNames{map[place]string{}, map[int64]bool{}}
	for _, run := range s.Judged() {
		m.judged[run.ID] = true
		for _, machine := range run.Outcome.Machines {
			m.names[place{run.ID, machine.Attempt, machine.Shard}] = machine.Name
		}
	}
	return m
}

func (m machineNames) nameOf(job *Job) string { return cmp.Or(m.names[placeOf(job.Job)], job.Runner) }

// counted returns the jobs of a pool that count. Where only verdicts name its machines, a good job of a run whose
// verdict was not read would count for "the others" whichever machine it had, and make every named one look sick.
func (m machineNames) counted(jobs []*Job) []*Job {
	if !slices.ContainsFunc(jobs, func(job *Job) bool { return m.nameOf(job) != job.Runner }) {
		return jobs
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(job *Job) bool { return job.Fault == "" && !m.judged[job.RunID] })
}

// handBacks returns the errors that made shards blame their machines, where a verdict has them.
func (s *Snapshot) handBacks() map[place]string {
	reasons := map[place]string{}
	for _, run := range s.Judged() {
		for _, try := range run.Outcome.MachineFaults {
			reasons[place{run.ID, try.Attempt, try.Shard}] = try.Failure.Reason
		}
	}
	return reasons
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
