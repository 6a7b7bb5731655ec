package shards

import (
	"maps"
	"math"
	"slices"
)

// The same request must give the same plan on every processor. So this file keeps to the operations that IEEE 754
// fixes (no math.Exp or math.Pow), and writes float64(a*b) where a compiler could fuse a product with a sum.

const (
	// leastWait is the time that even a job with no set-up takes to reach its runner.
	leastWait = 10
	// plainRunner is what a runner with no accelerator costs, in devices.
	plainRunner = 0.01
	// secondWaveAllowance is how much longer a second wave may make a green run whose tests declare one stage.
	secondWaveAllowance = 1.1
)

// share is one pool's part of a wave, as far as it can be told without packing it.
type share struct {
	runners float64
	devices float64 // that they hold together
	wait    float64 // for a runner. Nobody knows; the time of a set-up is taken as its scale
	length  float64 // of the longest shard, with set-up
	busy    float64 // the same of the average shard
	others  float64 // the seconds of all its tests but the longest
	risk    float64
	found   float64 // the sum of each test's risk times the moment that it ends
}

// share sums up the tests at the indexes that it takes.
func (l lane) share(takes func(index int) bool) (s share) {
	var count int
	var total, longest float64
	for i := range l.tests {
		if takes(i) {
			count, total, longest = count+1, total+l.tests[i].cost(), max(longest, l.tests[i].cost())
		}
	}
	if count == 0 {
		return s
	}
	runners := min(l.worthStarting(total, count), int(math.Ceil(total/longest)))
	s.runners, s.wait = float64(runners), max(l.Setup, leastWait)
	s.devices = max(float64(l.Devices), plainRunner) * s.runners
	s.busy = l.Setup + total/s.runners
	s.length, s.others = s.busy, total-longest
	rank, done := 0, 0.0
	for at, i := range l.longestFirst {
		if takes(i) { // of the rank+1 longest tests, some runner gets at least this many
			s.length, rank = max(s.length, l.Setup+float64(float64(rank/runners+1)*l.tests[i].cost())), rank+1
		}
		if test := &l.tests[at]; takes(at) {
			done += test.cost()
			s.risk, s.found = s.risk+test.risk, s.found+float64(test.risk*(l.Setup+max(done/s.runners, test.cost())))
		}
	}
	return s
}

// outlook is what waves are expected to take, in seconds and device-seconds. The figures for a red run are sums
// over the tests, weighted by risk.
type outlook struct {
	greenTime, greenSpent, redTime, redSpent float64
	risk                                     float64
	waves                                    int
}

// then adds a wave.
func (o outlook) then(wave []*share) outlook {
	var spent, risk, found, wait, last float64
	for _, s := range wave {
		spent, risk, found = spent+float64(s.devices*s.busy), risk+s.risk, found+s.found
		o.redTime += float64(s.risk * s.wait)
		wait, last = max(wait, s.wait), max(last, s.wait+s.length)
	}
	if spent == 0 {
		return o
	}
	// A wave ends with its last shard, which is later than the longest one suggests when others are close: their
	// 8-norm stands for that. A failure in another pool stops a shard unless it has ended already: a smooth minimum.
	var crowd float64
	reach := float64(8 * wait)
	for _, s := range wave {
		if s.runners > 0 {
			near := max(0, 1-(last-s.wait-s.length)/reach)
			near *= near
			near *= near
			crowd += float64(s.runners * near * near)
			held := s.found
			if elsewhere := risk - s.risk; elsewhere > 0 {
				failure := (found - s.found) / elsewhere
				held += elsewhere * s.busy * failure / math.Sqrt(float64(s.busy*s.busy)+float64(failure*failure))
			}
			o.redSpent += float64(s.devices * held)
		}
	}
	o.redTime += found + float64(risk*o.greenTime)
	o.redSpent += float64(risk * o.greenSpent)
	o.greenTime += last + float64(reach*(math.Sqrt(math.Sqrt(math.Sqrt(crowd)))-1))
	o.greenSpent, o.risk, o.waves = o.greenSpent+spent, o.risk+risk, o.waves+1
	return o
}

// spent returns the device-seconds of the average run, green or red.
func (o outlook) spent() float64 {
	return float64((1-redShare)*o.greenSpent) + redShare*o.redSpent/max(o.risk, math.SmallestNonzeroFloat64)
}

// excess is above 1 if a red run is slower or dearer than in stages, or a green run takes clearly longer.
func (o outlook) excess(staged outlook) float64 {
	return max(1, o.redSpent/max(staged.redSpent, leastCost), o.redTime/max(staged.redTime, leastCost),
		o.greenTime/(staged.greenTime*secondWaveAllowance))
}

// score is lower for a better outlook. It is a product, so that each figure counts by its percentage, whatever the
// size of the project: time to green three times, time to red twice, the spending of either once, any excess eight times.
func (o outlook) score(staged outlook) float64 {
	over := o.excess(staged)
	over *= over
	over *= over
	return o.greenTime * o.greenTime * o.greenTime * (o.redTime + leastCost) * (o.redTime + leastCost) *
		o.greenSpent * (o.redSpent + leastCost) * over * over
}

// stagedOutlook is that of the stages which the tests declare, run one after another, each in no particular order.
func stagedOutlook(lanes []lane) outlook {
	stages := map[string]bool{}
	for _, l := range lanes {
		for i := range l.tests {
			stages[l.tests[i].stage] = true
		}
	}
	var o outlook
	for _, stage := range slices.Sorted(maps.Keys(stages)) {
		var wave []*share
		for _, l := range lanes {
			s := l.share(func(i int) bool { return l.tests[i].stage == stage })
			s.found = s.risk * (l.Setup + s.others/float64(2*max(1, l.MaxRunners))) // halfway through
			wave = append(wave, &s)
		}
		o = o.then(wave)
	}
	return o
}
