package sim_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/shardline/shardline/bench/sim"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/shards"
)

const wait = 300

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 77)) }

func sglang(t *testing.T) sim.Workload {
	t.Helper()
	w, err := sim.LoadSGLang(testenv.Shared(t, "data/sglang"), "cuda")
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func planned(t *testing.T, w sim.Workload) sim.Pipeline {
	t.Helper()
	pipeline, err := w.Planned()
	if err != nil {
		t.Fatal(err)
	}
	return pipeline
}

func atLeast(t *testing.T, what string, ratio, want float64) {
	t.Helper()
	if !(ratio >= want) {
		t.Errorf("%s: %.3f times better, want at least %v", what, ratio, want)
	}
}

func TestReplayOfSGLangGivesItsKnownFigures(t *testing.T) {
	baseline, random := sglang(t).Baseline(), seeded(1)
	if files := len(baseline.Breakable()); files != 356 {
		t.Errorf("%d CUDA files, want 356", files)
	}
	staged, flat := baseline.Measure(wait, 400, random), baseline.WithoutBarriers().Measure(wait, 400, random)
	green, red := sim.FleetFor(baseline, 0.8, random).MedianTimes(baseline, 3000, random)
	for i, figure := range []struct{ seconds, minutes, within float64 }{
		{staged.Green, 301, 0.02}, {staged.GreenSpent, 2915, 0.02}, {staged.Red, 83, 0.02}, {staged.RedSpent, 737, 0.02},
		{flat.Green, 153, 0.02}, {flat.GreenSpent, 2915, 0.02}, {flat.Red, 59, 0.02}, {flat.RedSpent, 1829, 0.02},
		{green, 255, 0.03}, {red, 80, 0.1}, // these depend on how the fleet is rounded
	} {
		if minutes := figure.seconds / 60; math.Abs(minutes/figure.minutes-1) > figure.within {
			t.Errorf("figure %d is %.1f minutes, want about %v", i+1, minutes, figure.minutes)
		}
	}
}

func TestShardlineAgainstSGLang(t *testing.T) {
	w, random := sglang(t), seeded(2)
	baseline, ours := w.Baseline(), planned(t, w)
	theirs, mine := baseline.Measure(wait, 500, random), ours.Measure(wait, 500, random)
	atLeast(t, "time to green", theirs.Green/mine.Green, 2.2)
	atLeast(t, "time to red", theirs.Red/mine.Red, 4.5)
	atLeast(t, "device time, green", theirs.GreenSpent/mine.GreenSpent, 1)
	atLeast(t, "device time, red", theirs.RedSpent/mine.RedSpent, 1)

	changed, err := w.RedWhenChanged(wait, 2, random)
	if err != nil {
		t.Fatal(err)
	}
	atLeast(t, "time to red, file in the diff", theirs.Red/changed, 8)

	fleet := sim.FleetFor(baseline, 0.8, random)
	theirGreen, _ := fleet.MedianTimes(baseline, 2000, random)
	myGreen, _ := fleet.MedianTimes(ours, 2000, random)
	atLeast(t, "time to green, shared fleet", theirGreen/myGreen, 2.05)
}

func TestFiveRunsOfHistoryMakeUpForWrongEstimates(t *testing.T) {
	const draws = 5
	mean := 0.0
	for seed := range uint64(draws) {
		random := seeded(seed)
		w := sglang(t).WithWrongEstimates(0.45, random)
		withHistory, err := w.WithHistory(5, random)
		if err != nil {
			t.Fatal(err)
		}
		ideal := planned(t, w.WithTrueEstimates()).Measure(wait, 200, random)
		ratio := ideal.Green / planned(t, withHistory).Measure(wait, 200, random).Green
		atLeast(t, "time to green against true means", ratio, 1/1.05) // nearly equal estimates can split differently
		mean += ratio / draws
	}
	atLeast(t, "mean time to green against true means", mean, 1/1.02)
}

func TestShardlineNeverLosesOnOtherShapes(t *testing.T) {
	for seed := range uint64(3) {
		random := seeded(seed)
		for _, w := range sim.Shapes(random) {
			for _, wait := range []float64{wait, 0} {
				theirs, mine := w.Baseline().Measure(wait, 30, random), planned(t, w).Measure(wait, 30, random)
				atLeast(t, w.Name+": time to green", theirs.Green/mine.Green, 1)
				atLeast(t, w.Name+": time to red", theirs.Red/mine.Red, 1)
				atLeast(t, w.Name+": device time, green", theirs.GreenSpent/mine.GreenSpent, 1)
				atLeast(t, w.Name+": device time, red", theirs.RedSpent/mine.RedSpent, 1)
			}
		}
	}
}

func BenchmarkPlanSGLang(b *testing.B) {
	w, err := sim.LoadSGLang(testenv.Shared(b, "data/sglang"), "pr")
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := shards.NewPlan(w.Request); err != nil {
			b.Fatal(err)
		}
	}
}

func TestCostlyPoolsWaitInTheWholePipelineToo(t *testing.T) {
	w, err := sim.LoadSGLang(testenv.Shared(t, "data/sglang"), "pr")
	if err != nil {
		t.Fatal(err)
	}
	waves, random := planned(t, w), seeded(3)
	flat, mine := w.Baseline().WithoutBarriers().Measure(wait, 100, random), waves.Measure(wait, 100, random)
	if len(waves.Stages[1]) == 0 {
		t.Error("there is no second wave")
	}
	atLeast(t, "time to green against no barriers", flat.Green/mine.Green, 1)
	atLeast(t, "device time, red, against no barriers", flat.RedSpent/mine.RedSpent, 2)
}
