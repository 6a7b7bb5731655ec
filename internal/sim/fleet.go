package sim

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/shardline/shardline/shards"
)

// The traffic on a shared fleet.
const (
	runsPerSecond = 6.0 / 3600
	redShare      = 0.25
)

// Fleet is the number of runners in each pool, which all runs share, first come first served.
type Fleet map[string]int

// FleetFor returns the smallest fleet that runs of the pipeline keep busy for at most that share of the time.
func FleetFor(p Pipeline, load float64, random *rand.Rand) Fleet {
	const samples = 2000
	busy, breakable := map[string]float64{}, p.Breakable()
	for range samples {
		trace := p.Play(0, random)
		until := trace.Green()
		if random.Float64() < redShare {
			until = trace.Ends()[breakable[random.IntN(len(breakable))]]
		}
		for _, span := range trace {
			busy[span.Pool.Name] += max(0, min(until, span.End())-span.Start) / samples
		}
	}
	fleet := Fleet{}
	for pool, seconds := range busy {
		fleet[pool] = max(1, int(math.Ceil(seconds*runsPerSecond/load)))
	}
	return fleet
}

// Serve lets that many runs of the pipeline arrive, and returns the median times to green and to red.
// The first tenth only fills the queues.
func (f Fleet) Serve(p Pipeline, runs int, random *rand.Rand) (green, red float64) {
	p = slices.DeleteFunc(slices.Clone(p), func(stage []Job) bool { return len(stage) == 0 })
	s := &service{pipeline: p, random: random, free: maps.Clone(f), queues: map[string][]*task{}}
	all, breakable, arrival := make([]*run, runs), p.Breakable(), 0.0
	for i := range all {
		arrival += random.ExpFloat64() / runsPerSecond
		r := &run{arrived: arrival}
		if random.Float64() < redShare {
			r.broken = breakable[random.IntN(len(breakable))]
		}
		all[i] = r
	}
	for _, r := range all {
		s.playUntil(r.arrived)
		s.now = r.arrived
		s.beginStage(r, 0)
	}
	s.playUntil(math.Inf(1))
	times := map[bool][]float64{}
	for _, r := range all[runs/10:] {
		isGreen := r.broken == shards.TestID{}
		times[isGreen] = append(times[isGreen], r.ended-r.arrived)
	}
	return median(times[true]), median(times[false])
}

type run struct {
	arrived, ended float64
	broken         shards.TestID
	stage          int
	held           map[string][]Job // by pool: jobs that wait because the run has all the runners it may
	open           []*task          // queued or running
}

type task struct {
	Job
	run                     *run
	running, fails, dropped bool
	end                     float64
}

type service struct {
	pipeline Pipeline
	random   *rand.Rand
	now      float64
	free     Fleet
	queues   map[string][]*task
	running  []*task // the soonest to end first
}

func (s *service) playUntil(moment float64) {
	for len(s.running) > 0 && s.running[0].end <= moment {
		t := s.running[0]
		if s.running = s.running[1:]; !t.dropped {
			s.now = t.end
			s.finish(t)
		}
	}
}

func (s *service) beginStage(r *run, stage int) {
	if r.stage, r.ended = stage, s.now; stage == len(s.pipeline) {
		return
	}
	r.held = map[string][]Job{}
	queued := map[string]int{}
	for _, job := range s.pipeline[stage] {
		if queued[job.Pool.Name]++; queued[job.Pool.Name] <= job.Pool.MaxRunners {
			s.enqueue(r, job)
		} else {
			r.held[job.Pool.Name] = append(r.held[job.Pool.Name], job)
		}
	}
}

func (s *service) enqueue(r *run, job Job) {
	t := &task{Job: job, run: r}
	r.open, s.queues[job.Pool.Name] = append(r.open, t), append(s.queues[job.Pool.Name], t)
	s.dispatch(job.Pool.Name)
}

func (s *service) dispatch(pool string) {
	for s.free[pool] > 0 && len(s.queues[pool]) > 0 {
		t := s.queues[pool][0]
		if s.queues[pool] = s.queues[pool][1:]; t.dropped {
			continue
		}
		s.free[pool]--
		ends := t.ends(s.now, s.random)
		if at := slices.IndexFunc(t.Files, func(f File) bool { return f.TestID == t.run.broken }); at >= 0 {
			ends, t.fails = ends[:at+1], true
		}
		t.running, t.end = true, ends[len(ends)-1]
		at, _ := slices.BinarySearchFunc(s.running, t, func(a, b *task) int { return cmp.Compare(a.end, b.end) })
		s.running = slices.Insert(s.running, at, t)
	}
}

func (s *service) finish(t *task) {
	r, pool := t.run, t.Pool.Name
	if t.fails {
		r.ended = s.now
		s.release(r.open...)
		return
	}
	s.release(t)
	r.open = slices.DeleteFunc(r.open, func(other *task) bool { return other == t })
	if held := r.held[pool]; len(held) > 0 {
		r.held[pool] = held[1:]
		s.enqueue(r, held[0])
	} else if len(r.open) == 0 {
		s.beginStage(r, r.stage+1)
	}
}

func (s *service) release(tasks ...*task) {
	for _, t := range tasks {
		if t.dropped = true; t.running {
			s.free[t.Pool.Name]++
		}
	}
	for _, t := range tasks {
		s.dispatch(t.Pool.Name)
	}
}
