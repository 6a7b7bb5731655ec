package sim_test

import (
	"math"
	"testing"

	"github.com/shardline/shardline/bench/sim"
	"github.com/shardline/shardline/internal/config"
)

func TestTroubleWithTheFleetNeedsNoPersonAndCostsLessThanUnderSGLang(t *testing.T) {
	w, random := sglang(t), seeded(4)
	baseline, ours := w.Baseline(), planned(t, w)
	faults := &sim.Faults{Transfers: 0.05, Jobs: 0.02}
	for name, model := range map[string]sim.Model{
		"assumed wait": {Wait: wait, Faults: faults},
		"shared fleet": {Fleet: sim.FleetFor(baseline, 0.8, random), Faults: faults},
	} {
		theirs, mine := baseline.MeasureWithFaults(model, 500, seeded(5)), ours.MeasureWithFaults(model, 500, seeded(5))
		if share := mine.GreenWithoutPerson(config.Watch{}.MaxAttempts()); share < 0.99 {
			t.Errorf("%s: %.1f%% of runs end green with no person, want 99%%", name, 100*share)
		}
		atLeast(t, name+": time to green", theirs.Green/mine.Green, 1.8)
		atLeast(t, name+": time to green of slow runs", theirs.SlowGreen/mine.SlowGreen, 1.5)
		atLeast(t, name+": device time", theirs.Spent/mine.Spent, 1.05)
	}
}

func TestTransfersThatFailTogetherCostAboutAsMuchAsUnderSGLangAtWorst(t *testing.T) {
	w := sglang(t)
	baseline, ours := w.Baseline(), planned(t, w)
	for _, scenario := range sim.Scenarios()[1:] {
		model := sim.Model{Wait: wait, Faults: &scenario.Faults}
		theirs, mine := baseline.MeasureWithFaults(model, 100, seeded(6)), ours.MeasureWithFaults(model, 100, seeded(6))
		atLeast(t, scenario.Name+": time to green", theirs.Green/mine.Green, 1.3)
		// Where a job's uploads all fail the two are nearly level, and so few runs differ by a percent by chance.
		atLeast(t, scenario.Name+": device time", theirs.Spent/mine.Spent, 0.98)
	}
}

// The shares in the next two tests follow from the faults by arithmetic alone.
func TestSGLangNeedsAPersonForAnyLostJob(t *testing.T) {
	baseline, want := sglang(t).Baseline(), 1.0
	for _, stage := range baseline.Stages {
		want *= math.Pow(0.98, float64(len(stage)))
	}
	got := baseline.MeasureWithFaults(sim.Model{Faults: &sim.Faults{Jobs: 0.02}}, 2000, seeded(7)).GreenWithoutPerson(10)
	if math.Abs(got-want) > 0.03 {
		t.Errorf("%.3f of runs need no person, want about %.3f", got, want)
	}
}

func TestAnAttemptWhosePlanJobFailsCountsTowardsTheCap(t *testing.T) {
	const failing = 0.3
	shapes := sim.Shapes(seeded(8))
	model := sim.Model{Faults: &sim.Faults{Transfers: failing, ByJob: true}}
	got := planned(t, shapes[len(shapes)-1]).MeasureWithFaults(model, 500, seeded(8))
	planFails := 1 - (1-failing)*(1-failing) // by its download or by its upload
	if most := 1 - planFails*planFails; got.GreenWithoutPerson(2) > most || got.GreenWithoutPerson(10) <= most {
		t.Errorf("%.3f need no person with 2 attempts, and %.3f with 10; want %.3f between them",
			got.GreenWithoutPerson(2), got.GreenWithoutPerson(10), most)
	}
}
