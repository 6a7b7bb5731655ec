package sim

import (
	"maps"
	"math"
	"math/rand/v2"

	"github.com/shardline/shardline/shards"
)

// The traffic on a shared fleet.
const (
	runsPerSecond = 6.0 / 3600
	redRate       = 0.25
)

// Model is the conditions under which runs are played.
type Model struct {
	// Wait is the mean of the exponential time for which each job on accelerators waits for its runner.
	Wait float64
	// Fleet, if set, takes the place of Wait: runs arrive at random, some of them red, and queue for its runners.
	Fleet Fleet
	// Faults may be nil.
	Faults *Faults
}

// Fleet is the number of runners in each pool, which all runs share, first come first served.
type Fleet map[string]int

// FleetFor returns the smallest fleet that runs of the pipeline keep busy for at most that share of the time.
func FleetFor(p Pipeline, load float64, random *rand.Rand) Fleet {
	const samples = 2000
	busy, breakable := map[string]float64{}, p.Breakable()
	for range samples {
		for _, span := range p.playAlone(Model{}, drawBroken(breakable, random), random).Trace {
			busy[span.Pool.Name] += (span.End - span.Start) / samples
		}
	}
	fleet := Fleet{}
	for pool, seconds := range busy {
		fleet[pool] = max(1, int(math.Ceil(seconds*runsPerSecond/load)))
	}
	return fleet
}

// drawBroken returns the file that the next run on a shared fleet fails, or none.
func drawBroken(breakable []shards.TestID, random *rand.Rand) shards.TestID {
	if random.Float64() >= redRate {
		return shards.TestID{}
	}
	return breakable[random.IntN(len(breakable))]
}

// MedianTimes lets that many runs of the pipeline arrive, and returns the median times to green and to red.
func (f Fleet) MedianTimes(p Pipeline, runs int, random *rand.Rand) (green, red float64) {
	times := map[bool][]float64{}
	for _, outcome := range p.Runs(Model{Fleet: f}, runs, random) {
		times[outcome.Red] = append(times[outcome.Red], outcome.Seconds)
	}
	return median(times[false]), median(times[true])
}

// Runs plays that many runs. On a shared fleet the first tenth only fills the queues, and is left out.
func (p Pipeline) Runs(m Model, runs int, random *rand.Rand) []Outcome {
	outcomes := make([]Outcome, runs)
	if m.Fleet == nil {
		for i := range outcomes {
			outcomes[i] = p.playAlone(m, shards.TestID{}, random)
		}
		return outcomes
	}
	w, breakable := newSimulation(m, random), p.Breakable()
	w.run(func() {
		for i := range outcomes {
			w.sleep(random.ExpFloat64() / runsPerSecond)
			w.start(func() { outcomes[i] = w.play(p, drawBroken(breakable, random)) })
		}
	})
	return outcomes[runs/10:]
}

func (p Pipeline) playAlone(m Model, broken shards.TestID, random *rand.Rand) (outcome Outcome) {
	w := newSimulation(m, random)
	w.run(func() { outcome = w.play(p, broken) })
	return outcome
}

// simulation is what runs share: time, chance, runners and the artifact storage.
type simulation struct {
	clock
	Model
	random *rand.Rand
	free   Fleet
	queues map[string][]*process
	// outages holds, for each period that has been asked about, whether the storage is down in it.
	outages map[int]bool
	// outagePhase is how much of the first period has passed at the start.
	outagePhase float64
}

func newSimulation(m Model, random *rand.Rand) *simulation {
	return &simulation{
		Model: m, random: random, outagePhase: random.Float64(),
		free: maps.Clone(m.Fleet), queues: map[string][]*process{}, outages: map[int]bool{},
	}
}

func (w *simulation) takeRunner(pool shards.Pool) {
	switch {
	case w.Fleet == nil && pool.Devices == 0:
	case w.Fleet == nil:
		w.sleep(w.Wait * w.random.ExpFloat64())
	case w.free[pool.Name] > 0:
		w.free[pool.Name]--
	default:
		w.queues[pool.Name] = append(w.queues[pool.Name], w.current)
		w.pause()
	}
}

func (w *simulation) returnRunner(pool shards.Pool) {
	queue := w.queues[pool.Name]
	if len(queue) > 0 {
		w.wake(queue[0], w.now)
		w.queues[pool.Name] = queue[1:]
	} else if w.Fleet != nil {
		w.free[pool.Name]++
	}
}
