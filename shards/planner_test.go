package shards_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/shards"
)

// fleetRequest has a pool for each of the runner counts, and that many tests with random estimates.
func fleetRequest(random *rand.Rand, tests int, runners ...int) shards.Request {
	r := shards.Request{Pipeline: shards.Pipeline{Name: "pr", Suites: shards.Globs{"*"}, First: shards.Globs{"a-*"}}}
	for i, most := range runners {
		r.Pools = append(r.Pools, shards.Pool{
			Name: fmt.Sprint("p", i), Backend: "cuda", Suites: shards.Globs{fmt.Sprint("?-", i)},
			Devices: random.IntN(9), MaxRunners: most, Setup: []float64{0, 30, 180, 780}[random.IntN(4)],
		})
	}
	for i := range tests {
		stage := string("abbbbbcccc"[random.IntN(10)])
		id := shards.TestID{File: fmt.Sprintf("t%d.py", i), Backend: "cuda", Suite: fmt.Sprint(stage, "-", random.IntN(len(runners)))}
		r.Tests = append(r.Tests, shards.Test{TestID: id, Stage: stage, EstTime: float64(int(random.ExpFloat64() * random.ExpFloat64() * 200))})
	}
	return r
}

func mustPlan(t testing.TB, r shards.Request) *shards.Plan {
	t.Helper()
	plan, err := shards.NewPlan(r)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func load(tests []shards.PlannedTest) (seconds float64) {
	for _, test := range tests {
		seconds += test.Estimate
	}
	return seconds
}

// checkWave checks the rules for one pool's shards in one wave.
func checkWave(t *testing.T, pool shards.Pool, wave []shards.Shard) {
	var tests []shards.PlannedTest
	longest := 0.0
	for _, shard := range wave {
		tests, longest = append(tests, shard.Tests...), max(longest, load(shard.Tests))
		if len(shard.Tests) == 0 {
			t.Errorf("%s is empty", shard.ID)
		}
		for i, test := range shard.Tests {
			if (test.Changed || test.Suite[0] == 'a') && shard.Wave != 1 || test.Changed && i > 0 && !shard.Tests[i-1].Changed {
				t.Errorf("%+v is number %d of %s, in wave %d", test, i+1, shard.ID, shard.Wave)
			}
		}
	}
	if n := len(wave); n > pool.MaxRunners || n > 1 && load(tests)+1 < float64(n)*pool.Setup {
		t.Errorf("%d shards for %v s in %+v", n, load(tests), pool)
	}
	slices.SortFunc(tests, func(a, b shards.PlannedTest) int { return int(b.Estimate - a.Estimate) })
	greedy := make([]float64, len(wave))
	for _, test := range tests {
		greedy[slices.Index(greedy, slices.Min(greedy))] += test.Estimate
	}
	if longest > slices.Max(greedy) {
		t.Errorf("the longest shard of %s takes %v s, and greedy's %v", pool.Name, longest, slices.Max(greedy))
	}
}

func TestPlansKeepTheRules(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := fleetRequest(random, 1+random.IntN(150), random.Perm(6)[:1+random.IntN(5)]...)
		for i := range r.Pools {
			r.Pools[i].MaxRunners++
		}
		for range random.IntN(4) {
			r.Changed = append(r.Changed, r.Tests[random.IntN(len(r.Tests))].File)
		}
		plan := mustPlan(t, r)
		placed, count := map[shards.TestID]bool{}, 0
		for _, pool := range plan.Pools {
			for wave := 1; wave <= 2; wave++ {
				own := slices.DeleteFunc(plan.Wave(wave), func(s shards.Shard) bool { return s.Pool != pool.Name })
				if len(own) > 0 {
					checkWave(t, pool, own)
				}
				for _, shard := range own {
					for _, test := range shard.Tests {
						placed[test.TestID], count = pool.Backend == test.Backend && pool.Suites.Match(test.Suite), count+1
					}
				}
			}
		}
		if count != len(r.Tests) || slices.ContainsFunc(r.Tests, func(test shards.Test) bool { return !placed[test.TestID] }) {
			t.Errorf("%d places for %d tests, or one in a wrong pool", count, len(r.Tests))
		}
		random.Shuffle(len(r.Tests), func(i, j int) { r.Tests[i], r.Tests[j] = r.Tests[j], r.Tests[i] })
		if diff := cmp.Diff(plan.ID(), mustPlan(t, r).ID()); diff != "" || t.Failed() {
			t.Fatalf("seed %d; after shuffling the tests: %s", seed, diff)
		}
	}
}

func TestNoSecondWaveWhereItCannotPay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	tiny := fleetRequest(random, 20, 2, 2, 2)
	for i := range tiny.Pools {
		tiny.Pools[i].Setup, tiny.Pools[i].Devices = 180, 1
	}
	for i := range tiny.Tests {
		tiny.Tests[i].EstTime = 5
	}
	requests := map[string]shards.Request{"tiny": tiny}
	for i := range 200 {
		requests[fmt.Sprint("one pool, number ", i)] = fleetRequest(random, 1+random.IntN(60), 1+random.IntN(6))
	}
	for name, r := range requests {
		if late := mustPlan(t, r).Wave(2); len(late) > 0 {
			t.Errorf("%s: %d shards in wave 2", name, len(late))
		}
	}
}

func TestRunnersPayForTheirSetup(t *testing.T) {
	for _, c := range []struct {
		estimates []float64
		shards    int
	}{
		{[]float64{3000, 0}, 1},
		{[]float64{3000, 10}, 1},
		{[]float64{3000, 100}, 2},
		{[]float64{400, 400, 0}, 2},
		{[]float64{4000, 4000, 0}, 2},
		{[]float64{400, 400, 200, 200}, 3},
		{[]float64{400, 400, 400, 400, 400}, 3},
		{[]float64{6000, 1000, 1000, 1000}, 2},
		{[]float64{6000, 2000, 2000, 1900}, 3}, // two would tie, and the later of them decide
	} {
		r := fleetRequest(rand.New(rand.NewPCG(1, 0)), len(c.estimates), 4)
		r.Pools[0].Setup = 180
		for i, seconds := range c.estimates {
			r.Tests[i].EstTime = seconds
		}
		if got := len(mustPlan(t, r).Shards); got != c.shards {
			t.Errorf("%v: %d shards, want %d", c.estimates, got, c.shards)
		}
	}
}

func TestNoWaveOutgrowsAMatrix(t *testing.T) {
	r := fleetRequest(rand.New(rand.NewPCG(1, 0)), 3000, 200, 200, 200)
	for i := range r.Pools {
		r.Pools[i].Setup = 0
	}
	for i := range r.Tests {
		r.Tests[i].EstTime = 100
	}
	plan := mustPlan(t, r)
	if most := max(len(plan.Wave(1)), len(plan.Wave(2))); most > 256 || most < 200 {
		t.Errorf("the larger wave has %d shards, want nearly 256", most)
	}
}

func TestSuspectsRunFirst(t *testing.T) {
	r := fleetRequest(rand.New(rand.NewPCG(3, 0)), 400, 1, 1, 1)
	for i := range 4 {
		r.Tests[i].Suite, r.Tests[i].Stage, r.Tests[i].EstTime = "c-2", "c", 100
	}
	r.Changed, r.FailedBefore = []string{r.Tests[0].File}, []shards.TestID{r.Tests[1].TestID, pastID("gone.py")}
	r.Quarantine = map[string]string{r.Tests[3].File: "known"}
	failure := &shards.Failure{Signature: "sig"}
	r.History = folded(nil, shards.PastRun{ID: 1},
		shards.Result{TestID: r.Tests[2].TestID, Status: shards.StatusFailed, Failure: failure},
		shards.Result{TestID: r.Tests[3].TestID, Status: shards.StatusFailed, Failure: failure})
	var got []string
	for _, shard := range mustPlan(t, r).Wave(1) {
		for i, test := range shard.Tests {
			if test.Why != "" && test.Why != "its suite is listed under first" && i < 15 {
				got = append(got, fmt.Sprint(test.File, " ", test.Why, " ", test.BrokenAs))
			}
		}
	}
	want := []string{"t0.py the change adds or edits it ", "t2.py it failed lately sig", "t1.py it failed on the pull request's previous commit "}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMeasuredTimesReplacePlaceholders(t *testing.T) {
	r := fleetRequest(rand.New(rand.NewPCG(1, 0)), 0, 2)
	r.Pools[0].Setup = 0
	var results []shards.Result
	for i, seconds := range []float64{2100, 1300, 600, 400, 100} {
		id := shards.TestID{File: fmt.Sprint(i, ".py"), Backend: "cuda", Suite: "b-0"}
		r.Tests = append(r.Tests, shards.Test{TestID: id, EstTime: 3600})
		results = append(results, shards.Result{TestID: id, Status: shards.StatusPassed, Seconds: seconds})
	}
	r.History = folded(nil, shards.PastRun{ID: 1}, results...)
	plan := mustPlan(t, r)
	if want := (shards.Forecast{Seconds: 2300, Pool: "p0", OneMoreRunner: 200}); plan.Forecast != want {
		t.Errorf("got %+v, want %+v", plan.Forecast, want)
	}
	if test := plan.Shards[0].Tests[0]; test.Declared != 3600 || !test.Learned {
		t.Errorf("%+v does not keep its declared time", test)
	}

	alike, other := r.Tests[0], r.Tests[0]
	alike.File, other.File, other.EstTime = "new.py", "other.py", 50
	r.Tests = append(r.Tests, alike, other)
	learned := map[shards.TestID]float64{}
	for _, shard := range mustPlan(t, r).Shards {
		for _, test := range shard.Tests {
			if test.Learned {
				learned[test.TestID] = test.Estimate
			}
		}
	}
	if _, guessed := learned[other.TestID]; learned[alike.TestID] != 766.67 || guessed {
		t.Errorf("got %v, want only new.py to take after its suite", learned)
	}
}

func TestFirstPicksFromSuitesOrAddsToThem(t *testing.T) {
	p := shards.Pipeline{Suites: shards.Globs{"a-cpu", "b-*"}, First: shards.Globs{"a-*", "smoke-*"}}
	for suite, want := range map[string]bool{"a-cpu": true, "a-npu": false, "smoke-npu": true, "b-npu": true} {
		if p.Selects(suite) != want {
			t.Errorf("Selects(%q) is not %v", suite, want)
		}
	}
}

func BenchmarkNewPlan(b *testing.B) {
	for _, size := range []struct{ tests, pools, runners int }{{800, 17, 2}, {5000, 16, 4}, {20000, 16, 16}, {20000, 1, 256}, {20000, 256, 1}} {
		r := fleetRequest(rand.New(rand.NewPCG(1, 0)), size.tests, slices.Repeat([]int{size.runners}, size.pools)...)
		b.Run(fmt.Sprintf("%+v", size), func(b *testing.B) {
			for b.Loop() {
				mustPlan(b, r)
			}
		})
	}
}
