package shards

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"
)

// The search for the waves. More of any finds little more, and takes longer.
const (
	windowSteps = 24 // lengths of wave 1 that are tried for each pool
	startEvery  = 4  // of which every so many starts a search
	mostRounds  = 4  // through all pools, in one search
)

// lane is a pool with its tests, in running order.
type lane struct {
	Pool
	tests []candidate
	// longestFirst holds the indexes of the tests.
	longestFirst []int
}

func newLane(pool Pool, tests []candidate) lane {
	l := lane{pool, tests, make([]int, len(tests))}
	for i := range l.longestFirst {
		l.longestFirst[i] = i
	}
	slices.SortFunc(l.longestFirst, func(a, b int) int { return cmp.Compare(tests[b].Estimate, tests[a].Estimate) })
	return l
}

// cut divides a pool's tests between the waves.
type cut struct {
	early []bool // by index: the test is in wave 1
	waves [2]share
}

// cutAt fills wave 1 so that it ends about window seconds after it got its runners: first with the tests that
// must be there, and then with the most urgent others that fit.
func (l lane) cutAt(window float64) *cut {
	early := make([]bool, len(l.tests))
	room := float64((window - l.Setup) * float64(max(1, l.MaxRunners)))
	for i := range l.tests {
		if early[i] = l.tests[i].Why != ""; early[i] {
			room -= l.tests[i].cost()
		}
	}
	for i := range l.tests {
		if cost := l.tests[i].cost(); !early[i] && cost <= min(room, window-l.Setup) {
			early[i], room = true, room-cost
		}
	}
	return &cut{early, [2]share{l.share(func(i int) bool { return early[i] }), l.share(func(i int) bool { return !early[i] })}}
}

// windows returns the lengths of wave 1 to try, shortest first: none, up to the busiest pool's time, and no limit.
func windows(lanes []lane) []float64 {
	most := 0.0
	for _, l := range lanes {
		most = max(most, l.share(func(int) bool { return true }).length)
	}
	var all []float64
	for step := range windowSteps {
		part := float64(step) / windowSteps
		all = append(all, most*part*part) // short windows differ more
	}
	return append(all, math.Inf(1))
}

// chooseCuts returns a cut for each pool.
func chooseCuts(lanes []lane) []*cut {
	if len(lanes) == 1 { // the running order alone does all that a second wave could
		return []*cut{lanes[0].cutAt(math.Inf(1))}
	}
	options := make([][]*cut, len(lanes))
	for _, window := range windows(lanes) {
		for i, l := range lanes {
			option := l.cutAt(window)
			if last := len(options[i]) - 1; last >= 0 && options[i][last].waves == option.waves {
				option = options[i][last]
			}
			options[i] = append(options[i], option)
		}
	}
	staged := stagedOutlook(lanes)
	best := search(options, func(o outlook) float64 { return o.score(staged) })
	if one := best.outlook(); one.waves == 1 {
		// Devices are scarce: a second wave is worth some time, if red runs save more than its set-up costs.
		thrifty := search(options, func(o outlook) float64 { return o.score(staged) * o.redSpent })
		if two := thrifty.outlook(); two.spent() < one.spent() && two.excess(staged) == 1 {
			return thrifty.cuts
		}
	}
	return best.cuts
}

// search returns the choice with the lowest score that it finds. From several common lengths of wave 1 it changes
// one pool at a time: a costly pool may stay out, or a pool with time to spare may end early, so that wave 2 waits
// only for the pool that decides the run.
func search(options [][]*cut, score func(outlook) float64) *choice {
	pools := len(options)
	var found []*choice
	var searches sync.WaitGroup
	for start := windowSteps; start >= 0; start -= startEvery {
		c := &choice{make([]*cut, pools), [2][]*share{make([]*share, pools), make([]*share, pools)}}
		for pool := range pools {
			c.set(pool, options[pool][start])
		}
		found = append(found, c)
		searches.Go(func() { c.improve(options, score) })
	}
	searches.Wait()
	return slices.MinFunc(found, func(a, b *choice) int { return cmp.Compare(score(a.outlook()), score(b.outlook())) })
}

// choice is a cut for each pool.
type choice struct {
	cuts  []*cut
	waves [2][]*share
}

func (c *choice) set(pool int, to *cut) {
	c.cuts[pool], c.waves[0][pool], c.waves[1][pool] = to, &to.waves[0], &to.waves[1]
}

func (c *choice) outlook() outlook {
	return outlook{}.then(c.waves[0]).then(c.waves[1])
}

// improve gives each pool in turn its best option, until all have it.
func (c *choice) improve(options [][]*cut, score func(outlook) float64) {
	best, pools := score(c.outlook()), len(c.cuts)
	for turn, settled := 0, 0; settled < pools && turn < mostRounds*pools; turn, settled = turn+1, settled+1 {
		pool := turn % pools
		kept := c.cuts[pool]
		for _, option := range options[pool] {
			if option == c.cuts[pool] {
				continue
			}
			c.set(pool, option)
			if tried := score(c.outlook()); tried < best {
				best, kept, settled = tried, option, 0
			}
		}
		c.set(pool, kept)
	}
}

// schedule cuts each pool's tests, which are in running order, into waves and shards.
func schedule(pools Pools, byPool map[string][]candidate) []Shard {
	var lanes []lane
	for _, pool := range pools {
		lanes = append(lanes, newLane(pool, byPool[pool.Name]))
	}
	cuts := chooseCuts(lanes)
	all, count := []Shard{}, map[string]int{}
	for _, early := range []bool{true, false} {
		wave := 1
		if len(all) > 0 {
			wave = 2
		}
		for i, l := range lanes {
			var tests []PlannedTest
			for at, test := range l.tests {
				if cuts[i].early[at] == early {
					tests = append(tests, test.PlannedTest)
				}
			}
			for _, bin := range packFor(l.Pool, tests) {
				count[l.Name]++
				all = append(all, newShard(fmt.Sprintf("%s-%d", l.Name, count[l.Name]), wave, l.Pool, bin))
			}
		}
	}
	return all
}
