package oncall

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Queue is the wait for the runners with one list of labels. Times are seconds.
type Queue struct {
	RunsOn      []string `json:"runs_on"`
	Waiting     int      `json:"waiting"`
	LongestWait float64  `json:"longest_wait"`
	// LongestURL is the page of the job that has waited longest.
	LongestURL string `json:"longest_url,omitempty"`
	Running    int    `json:"running"`
	// Jobs counts those that wait now or were taken in the period. The median and the percentile are of their waits.
	Jobs       int     `json:"jobs,omitempty"`
	MedianWait float64 `json:"median_wait,omitempty"`
	P95Wait    float64 `json:"p95_wait,omitempty"`
}

// Queues returns the queues in which a job waits or was taken in the period, the longest present wait first.
// A job that was cancelled before any runner took it has no wait.
func (s *Snapshot) Queues() []Queue {
	queues := []Queue{}
	for _, pool := range s.pools(func(job Job) bool { return job.Waiting() || job.Taken() }) {
		queue := Queue{RunsOn: pool.runsOn}
		var waits []float64
		for _, job := range pool.jobs {
			if job.Waiting() {
				wait := secondsBetween(job.CreatedAt, s.Now)
				queue.Waiting++
				if wait >= queue.LongestWait {
					queue.LongestWait, queue.LongestURL = wait, job.URL
				}
				waits = append(waits, wait)
				continue
			}
			if job.CompletedAt.IsZero() {
				queue.Running++
			}
			if job.StartedAt.After(s.Since) && s.HasPeriod() {
				waits = append(waits, secondsBetween(job.CreatedAt, job.StartedAt))
			}
		}
		if len(waits) == 0 {
			continue
		}
		if s.HasPeriod() {
			slices.Sort(waits)
			queue.Jobs = len(waits)
			queue.MedianWait, queue.P95Wait = percentile(waits, 50), percentile(waits, 95)
		}
		queues = append(queues, queue)
	}
	slices.SortStableFunc(queues, func(a, b Queue) int {
		return cmp.Or(cmp.Compare(b.LongestWait, a.LongestWait), cmp.Compare(b.P95Wait, a.P95Wait))
	})
	return queues
}

func secondsBetween(from, to time.Time) float64 {
	return max(0, math.Round(to.Sub(from).Seconds()))
}

// percentile goes by nearest rank, so that it is a wait that some job really had.
func percentile(sorted []float64, percent int) float64 {
	return sorted[(len(sorted)*percent+99)/100-1]
}
