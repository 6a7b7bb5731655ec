package sim

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/shardline/shardline/shards"
)

// suiteShape describes a generated suite: so many files, log-normal around a median duration.
type suiteShape struct {
	stage   string
	devices int
	files   int
	median  float64
}

// Shapes returns generated workloads that are unlike SGLang's. Each pool has the runners that SGLang's policy
// would let a run hold: a third of its largest suite's shards.
func Shapes(random *rand.Rand) []Workload {
	mixed := []suiteShape{{"a", 1, 6, 40}, {"b", 1, 150, 60}, {"b", 2, 40, 100}, {"c", 4, 20, 200}, {"c", 8, 8, 300}}
	huge := generate("one huge file", random, mixed...)
	huge.Tests[len(huge.Tests)/2].EstTime = 4 * 3600
	placeholders := generate("placeholder estimates", random, mixed...)
	placeholders.Means = map[shards.TestID]float64{}
	for i, test := range placeholders.Tests {
		placeholders.Means[test.TestID] = test.EstTime
		placeholders.Tests[i].EstTime = 400
	}
	return []Workload{
		generate("one pool", random, suiteShape{"a", 1, 5, 40}, suiteShape{"b", 1, 200, 60}),
		generate("one pool, no first suite", random, suiteShape{"b", 2, 200, 60}),
		generate("many tiny files", random,
			suiteShape{"a", 1, 100, 2}, suiteShape{"b", 1, 2500, 2}, suiteShape{"c", 4, 600, 2}),
		huge,
		generate("unlike pools, one stage", random, suiteShape{"b", 1, 200, 30}, suiteShape{"b", 8, 15, 300}),
		placeholders,
		generate("a 13-minute set-up", random, mixed...).WithSetup(13 * 60),
		generate("five pools", random, mixed...),
		generate("a few minutes in all", random,
			suiteShape{"a", 1, 3, 10}, suiteShape{"b", 1, 12, 10}, suiteShape{"b", 2, 5, 20}),
	}
}

func generate(name string, random *rand.Rand, suites ...suiteShape) Workload {
	w := Workload{Name: name}
	w.Pipeline = shards.Pipeline{Name: "pr", Suites: shards.Globs{"*"}, First: shards.Globs{"a-*"}}
	pools := map[int]int{}
	for _, shape := range suites {
		suite := fmt.Sprintf("%s-%d-npu", shape.stage, shape.devices)
		total := 0.0
		for i := range shape.files {
			id := shards.TestID{File: fmt.Sprintf("%s/test_%d.py", suite, i), Backend: "npu", Suite: suite}
			seconds := math.Ceil(shape.median * math.Exp(random.NormFloat64()))
			w.Tests = append(w.Tests, shards.Test{TestID: id, Stage: shape.stage, EstTime: seconds})
			total += seconds
		}
		if _, known := pools[shape.devices]; !known {
			pools[shape.devices] = len(w.Pools)
			w.Pools = append(w.Pools, shards.Pool{
				Name: fmt.Sprintf("%d-npu", shape.devices), Backend: "npu", Devices: shape.devices, Setup: 180,
			})
		}
		pool := &w.Pools[pools[shape.devices]]
		pool.Suites = append(pool.Suites, suite)
		pool.MaxRunners = max(pool.MaxRunners, 1, shardCount(total)/3)
	}
	return w
}
