package sim

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/shardline/shardline/shards"
)

// oneShard returns a pipeline of one job on one device, with a file for each duration.
func oneShard(durations ...float64) Pipeline {
	pool := shards.Pool{Name: "p", Devices: 1, MaxRunners: 1, Setup: 180}
	shard := shards.Shard{ID: "p-1", Wave: 1, Pool: pool.Name}
	for i, seconds := range durations {
		id := shards.TestID{File: string(rune('a' + i))}
		shard.Tests = append(shard.Tests, shards.PlannedTest{TestID: id, Estimate: seconds})
	}
	w := &Workload{Request: shards.Request{Pools: shards.Pools{pool}}}
	plan := &shards.Plan{Shards: []shards.Shard{shard}, Pools: w.Pools}
	return Pipeline{[][]Job{{w.job(pool.Name, shard.Tests)}}, plan, w}
}

func TestWhatALostRunnerCosts(t *testing.T) {
	ours := oneShard(100, 50, 50)
	third := ours.Stages[0][0].Files[2].TestID
	for name, c := range map[string]struct {
		pipeline    Pipeline
		noProgress  bool
		spent, time float64
	}{
		// The upload after 120 s holds the first file only.
		"shardline":   {ours, false, 380 + 280, 380 + lossDelay + 280 + 3*hostedJob},
		"no progress": {ours, true, 380 + 380, 380 + lossDelay + 380 + 3*hostedJob},
		"SGLang":      {Pipeline{Stages: ours.Stages}, false, 380 + 380, 380 + lossDelay + 380},
	} {
		model := Model{Faults: &Faults{NoProgress: c.noProgress, lostIn: third}}
		got := c.pipeline.Runs(model, 1, rand.New(rand.NewPCG(1, 1)))[0]
		if math.Abs(got.Trace.Spent()-c.spent) > 0.001 || math.Abs(got.Seconds-c.time) > 0.001 {
			t.Errorf("%s: %v device-seconds in %v s, want %v in %v",
				name, got.Trace.Spent(), got.Seconds, c.spent, c.time)
		}
	}
}

func TestAGreenRunCutOffCostsWhatARedRunDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	shapes := Shapes(random)
	w := shapes[len(shapes)-1] // so short that a queued shard's start is much of its cost
	ours, err := w.Planned()
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []Pipeline{ours, w.Baseline()} {
		const rounds = 300
		played, breakable := 0.0, p.Breakable()
		for i := range rounds * len(breakable) {
			played += p.playAlone(Model{Wait: 300}, breakable[i%len(breakable)], random).Trace.Spent()
		}
		played /= float64(rounds * len(breakable))
		if cut := p.Measure(300, 5000, random).RedSpent; math.Abs(cut/played-1) > 0.03 {
			t.Errorf("%.0f device-seconds when cut off, and %.0f when played", cut, played)
		}
	}
}
