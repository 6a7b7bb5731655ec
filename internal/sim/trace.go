package sim

import (
	"math/rand/v2"
	"slices"

	"github.com/shardline/shardline/shards"
)

// noise is the spread of a file's duration around its mean, as the σ of a log-normal factor.
const noise = 0.15

// Span is a job as it ran. It holds its runner from Start, which the set-up follows, to the end of its last file.
type Span struct {
	Job
	Stage int
	// Runner counts from 0 among those that the run may hold in the pool.
	Runner int
	// Queued is when it began to wait for a runner.
	Queued, Start float64
	// Ends holds the moment at which each file ends.
	Ends []float64
}

// End returns when the job gives its runner back.
func (s Span) End() float64 {
	return s.Ends[len(s.Ends)-1]
}

// ends draws when each file ends if the job gets its runner at start.
func (j Job) ends(start float64, random *rand.Rand) []float64 {
	ends, now := make([]float64, len(j.Files)), start+j.Pool.Setup
	for i, file := range j.Files {
		now += file.Mean * logNormal(noise, random)
		ends[i] = now
	}
	return ends
}

// Trace is a green run. A red one is the same run, cut off where the broken file ends.
type Trace []Span

// Play runs the pipeline once. Each job on accelerators waits for its runner for an exponential time of that mean.
func (p Pipeline) Play(meanWait float64, random *rand.Rand) Trace {
	var trace Trace
	for stage, jobs := range p {
		barrier, free := trace.Green(), map[string][]float64{}
		for _, job := range jobs {
			if free[job.Pool.Name] == nil {
				free[job.Pool.Name] = slices.Repeat([]float64{barrier}, job.Pool.MaxRunners)
			}
			runners := free[job.Pool.Name]
			span := Span{Job: job, Stage: stage, Queued: slices.Min(runners)}
			span.Runner, span.Start = slices.Index(runners, span.Queued), span.Queued
			if job.Pool.Devices > 0 {
				span.Start += meanWait * random.ExpFloat64()
			}
			span.Ends = job.ends(span.Start, random)
			runners[span.Runner], trace = span.End(), append(trace, span)
		}
	}
	return trace
}

// Green returns when the last job ends.
func (t Trace) Green() (seconds float64) {
	for _, span := range t {
		seconds = max(seconds, span.End())
	}
	return seconds
}

// Spent returns the device-seconds used until then.
func (t Trace) Spent(until float64) (seconds float64) {
	for _, span := range t {
		seconds += float64(span.Pool.Devices) * max(0, min(until, span.End())-span.Start)
	}
	return seconds
}

// Ends returns when each file ends.
func (t Trace) Ends() map[shards.TestID]float64 {
	ends := map[shards.TestID]float64{}
	for _, span := range t {
		for i, file := range span.Files {
			ends[file.TestID] = span.Ends[i]
		}
	}
	return ends
}

// Verdict returns the run's passes with their durations, for a history.
func (t Trace) Verdict() *shards.Verdict {
	var verdict shards.Verdict
	for _, span := range t {
		began := span.Start + span.Pool.Setup
		for i, file := range span.Files {
			verdict.Tests = append(verdict.Tests, shards.Result{TestID: file.TestID, Status: shards.StatusPassed, Seconds: span.Ends[i] - began})
			began = span.Ends[i]
		}
	}
	return &verdict
}

// Figures are what a policy comes to, in seconds and device-seconds.
type Figures struct {
	Green, GreenSpent float64 // means
	Red               float64 // the median, over each file breaking in turn
	RedSpent          float64 // the mean
}

// Measure plays the pipeline that many times.
func (p Pipeline) Measure(meanWait float64, runs int, random *rand.Rand) Figures {
	var f Figures
	var reds []float64
	breakable := p.Breakable()
	for range runs {
		trace := p.Play(meanWait, random)
		f.Green += trace.Green() / float64(runs)
		f.GreenSpent += trace.Spent(trace.Green()) / float64(runs)
		ends := trace.Ends()
		for _, id := range breakable {
			reds = append(reds, ends[id])
			f.RedSpent += trace.Spent(ends[id]) / float64(runs*len(breakable))
		}
	}
	f.Red = median(reds)
	return f
}

// RedWhenChanged returns the median time to red when the broken file is in the diff. It plans anew for each file.
func (w Workload) RedWhenChanged(meanWait float64, runsPerFile int, random *rand.Rand) (float64, error) {
	var reds []float64
	for _, id := range w.Baseline().Breakable() {
		w.Changed = []string{id.File}
		pipeline, err := w.Planned()
		if err != nil {
			return 0, err
		}
		for range runsPerFile {
			reds = append(reds, pipeline.Play(meanWait, random).Ends()[id])
		}
	}
	return median(reds), nil
}

// Taught returns the workload with the history of that many green runs, each planned with those before it.
func (w Workload) Taught(runs int, random *rand.Rand) (Workload, error) {
	for run := range runs {
		pipeline, err := w.Planned()
		if err != nil {
			return w, err
		}
		w.History = w.History.Fold(shards.PastRun{ID: int64(run)}, pipeline.Play(0, random).Verdict())
	}
	return w, nil
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
