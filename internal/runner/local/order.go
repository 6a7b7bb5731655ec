package local

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// demand is what a job holds: some devices, for an estimated time.
type demand struct {
	devices int
	seconds float64
}

const (
	// The search stops this near to a time that no order can beat,
	goodEnough = 1.01
	// or after about this many steps, which take some tens of milliseconds.
	effort = 4_000_000
)

// bestOrder returns the jobs' indices in an order that lets the last end soon, for a queue from which the first job that fits
// is started whenever devices are free. No job may need more than the machine's devices. The same jobs give the same order.
func bestOrder(jobs []demand, devices int) []int {
	best := make([]int, len(jobs))
	for i := range best {
		best[i] = i
	}
	// Widest first leaves no gaps when the widths divide each other, and longest first keeps the tail short.
	slices.SortStableFunc(best, func(a, b int) int {
		return cmp.Or(jobs[b].devices-jobs[a].devices, cmp.Compare(jobs[b].seconds, jobs[a].seconds))
	})
	shortest, bound := queueTime(jobs, best, devices), lowerBound(jobs, devices)
	random := rand.New(rand.NewPCG(1, 1))
	for spent := 0; shortest > goodEnough*bound && spent < effort; spent += len(jobs) * (len(jobs) + 100) {
		order := slices.Clone(best)
		for range 1 + random.IntN(4) {
			from := random.IntN(len(order))
			job := order[from]
			order = slices.Insert(slices.Delete(order, from, from+1), random.IntN(len(order)), job)
		}
		if length := queueTime(jobs, order, devices); length <= shortest { // taking equals lets the search cross plateaus
			best, shortest = order, length
		}
	}
	return best
}

// queueTime returns when the last job of such a queue ends, if the estimates hold.
func queueTime(jobs []demand, order []int, devices int) (now float64) {
	type hold struct {
		devices int
		until   float64
	}
	var running []hold
	for waiting := slices.Clone(order); len(waiting)+len(running) > 0; {
		if next := slices.IndexFunc(waiting, func(i int) bool { return jobs[i].devices <= devices }); next >= 0 {
			job := jobs[waiting[next]]
			waiting = slices.Delete(waiting, next, next+1)
			running, devices = append(running, hold{job.devices, now + job.seconds}), devices-job.devices
			continue
		}
		first := slices.MinFunc(running, func(a, b hold) int { return cmp.Compare(a.until, b.until) })
		i := slices.Index(running, first)
		running, devices, now = slices.Delete(running, i, i+1), devices+first.devices, first.until
	}
	return now
}

func lowerBound(jobs []demand, devices int) float64 {
	var work, longest float64
	for _, job := range jobs {
		work, longest = work+float64(job.devices)*job.seconds, max(longest, job.seconds)
	}
	return max(work/float64(devices), longest)
}
