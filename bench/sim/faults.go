package sim

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/shardline/shardline/shards"
)

const (
	// lossDelay is how long GitHub takes to fail a job whose runner is gone. A runner renews its job each minute,
	// for ten minutes.
	lossDelay = 10 * 60
	// failedTry is how long a transfer takes to fail.
	failedTry = 30
	// tries is how often the workflow tries each transfer.
	tries = 2
)

// Faults is the trouble that runs meet. By default each try at a transfer fails on its own.
type Faults struct {
	// Transfers is the rate of tries at a transfer that fail.
	Transfers float64
	// Jobs is the rate of jobs that lose their runner: half at their start, and half at any moment.
	Jobs float64
	// ByJob makes all the downloads of a job fail together, and apart from those all its uploads.
	ByJob bool
	// Outage, if set, cuts time into periods of that length. In each, all transfers of all jobs fail together.
	Outage float64
	// NoProgress makes every upload of progress fail.
	NoProgress bool

	// lostIn is a file at whose end the runner is lost, once. Files then take just their means.
	lostIn shards.TestID
}

// Scenario is a named set of faults.
type Scenario struct {
	Name string
	Faults
}

// Scenarios returns the ways in which 5% of transfers may fail, each with 2% of jobs lost.
func Scenarios() []Scenario {
	const transfers, jobs = 0.05, 0.02
	return []Scenario{
		{"each try fails on its own", Faults{Transfers: transfers, Jobs: jobs}},
		{"the same, with no progress uploads", Faults{Transfers: transfers, Jobs: jobs, NoProgress: true}},
		{"a job's uploads, or downloads, all fail", Faults{Transfers: transfers, Jobs: jobs, ByJob: true}},
		{"outages of 3 minutes", Faults{Transfers: transfers, Jobs: jobs, Outage: 3 * 60}},
		{"outages of 10 minutes", Faults{Transfers: transfers, Jobs: jobs, Outage: 10 * 60}},
	}
}

// lossAt draws when a job that is to last until end loses its runner. For most jobs that is never.
func (r *run) lossAt(span *Span, end float64) float64 {
	if r.Faults == nil {
		return math.Inf(1)
	}
	at := slices.IndexFunc(span.Files, func(f File) bool { return f.TestID == r.Faults.lostIn })
	chance := r.random.Float64()
	switch {
	case at >= 0 && r.LostJobs == 0:
		return math.Nextafter(span.Ends[at], 0)
	case chance < r.Faults.Jobs/2:
		return r.now + span.startup()
	case chance < r.Faults.Jobs:
		return r.now + r.random.Float64()*(end-r.now)
	}
	return math.Inf(1)
}

// link is one job's connection to the artifact storage, for uploads or for downloads.
type link struct {
	*simulation
	// broken counts only with [Faults.ByJob].
	broken bool
}

func (w *simulation) newLink() link {
	return link{w, w.random.Float64() < w.Faults.Transfers}
}

// failedTries returns how many tries fail of a transfer that starts at that moment.
func (l link) failedTries(moment float64) (failed int) {
	for failed < tries && l.failsAt(moment+float64(failed)*failedTry) {
		failed++
	}
	return failed
}

func (l link) failsAt(moment float64) bool {
	fails := l.random.Float64() < l.Faults.Transfers
	if l.Faults.ByJob {
		return l.broken
	}
	if l.Faults.Outage == 0 {
		return fails
	}
	period := int(moment/l.Faults.Outage + l.outagePhase)
	if _, known := l.outages[period]; !known {
		l.outages[period] = fails
	}
	return l.outages[period]
}

// transfer makes that many transfers in turn, and reports whether all succeeded. Only failed tries take time:
// the others are part of the set-up.
func (l link) transfer(count int) bool {
	for range count {
		failed := l.failedTries(l.now)
		l.sleep(float64(failed) * failedTry)
		if failed == tries {
			return false
		}
	}
	return true
}

// Resilience holds the figures of runs with good code under faults, in seconds and device-seconds.
type Resilience struct {
	Green, Spent float64 // means
	// SlowGreen is the time within which 95% of the runs are green.
	SlowGreen float64
	// attempts holds each run's [Outcome.AttemptsNeeded], sorted.
	attempts []int
}

// MeasureWithFaults plays that many runs, and sums up those with good code.
func (p Pipeline) MeasureWithFaults(m Model, runs int, random *rand.Rand) (r Resilience) {
	good := slices.DeleteFunc(p.Runs(m, runs, random), func(o Outcome) bool { return o.Red })
	var times []float64
	for _, outcome := range good {
		times = append(times, outcome.Seconds)
		r.Green += outcome.Seconds / float64(len(good))
		r.Spent += outcome.Trace.Spent() / float64(len(good))
		r.attempts = append(r.attempts, outcome.AttemptsNeeded)
	}
	slices.Sort(r.attempts)
	r.SlowGreen = quantile(times, 0.95)
	return r
}

// GreenWithoutPerson returns the rate of runs that end green with no person, given that value of watch.attempts.
func (r Resilience) GreenWithoutPerson(attempts int) float64 {
	within, _ := slices.BinarySearch(r.attempts, attempts+1)
	return float64(within) / float64(max(1, len(r.attempts)))
}
