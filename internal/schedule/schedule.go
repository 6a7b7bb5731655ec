// Package schedule orders jobs that share one machine's devices, so that the last of them ends as soon as possible.
package schedule

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Job is a piece of work that holds some devices for an estimated time.
type Job struct {
	Devices int
	Seconds float64
}

const (
	// The search stops this near to a time that no order can beat,
	goodEnough = 1.01
	// or after about this many steps, which take some tens of milliseconds.
	effort = 4_000_000
)

// Order returns the jobs' indices in the order for a queue from which, whenever devices are free, the first job that
// fits is started. No job may need more than the machine's devices. The same jobs give the same order.
func Order(jobs []Job, devices int) []int {
	best := make([]int, len(jobs))
	for i := range best {
		best[i] = i
	}
	// Widest first leaves no gaps when the widths divide each other, and longest first keeps the tail short.
	slices.SortStableFunc(best, func(a, b int) int {
		return cmp.Or(jobs[b].Devices-jobs[a].Devices, cmp.Compare(jobs[b].Seconds, jobs[a].Seconds))
	})
	shortest, bound := Length(jobs, best, devices), lowerBound(jobs, devices)
	random := rand.New(rand.NewPCG(1, 1))
	for spent := 0; shortest > goodEnough*bound && spent < effort; spent += len(jobs) * (len(jobs) + 100) {
		order := slices.Clone(best)
		for range 1 + random.IntN(4) {
			from := random.IntN(len(order))
			job := order[from]
			order = slices.Insert(slices.Delete(order, from, from+1), random.IntN(len(order)), job)
		}
		if length := Length(jobs, order, devices); length <= shortest { // taking equals lets the search cross plateaus
			best, shortest = order, length
		}
	}
	return best
}

// Length returns when the last job of such a queue ends, if the estimates hold.
func Length(jobs []Job, order []int, devices int) (now float64) {
	type hold struct {
		devices int
		until   float64
	}
	var running []hold
	for waiting := slices.Clone(order); len(waiting)+len(running) > 0; {
		if next := slices.IndexFunc(waiting, func(i int) bool { return jobs[i].Devices <= devices }); next >= 0 {
			job := jobs[waiting[next]]
			waiting = slices.Delete(waiting, next, next+1)
			running, devices = append(running, hold{job.Devices, now + job.Seconds}), devices-job.Devices
			continue
		}
		first := slices.MinFunc(running, func(a, b hold) int { return cmp.Compare(a.until, b.until) })
		i := slices.Index(running, first)
		running, devices, now = slices.Delete(running, i, i+1), devices+first.devices, first.until
	}
	return now
}

func lowerBound(jobs []Job, devices int) float64 {
	var work, longest float64
	for _, job := range jobs {
		work, longest = work+float64(job.Devices)*job.Seconds, max(longest, job.Seconds)
	}
	return max(work/float64(devices), longest)
}
