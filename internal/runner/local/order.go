package local

import (
	"cmp"
	"slices"
)

// demand is what a test holds: some devices, for an estimated time.
type demand struct {
	devices int
	seconds float64
}

func (d demand) deviceSeconds() float64 { return float64(d.devices) * d.seconds }

// sortRules are the orders that bestOrder chooses from. Each does badly on some mixes that another does well on.
var sortRules = []func(a, b demand) int{
	func(a, b demand) int { return cmp.Or(b.devices-a.devices, cmp.Compare(b.seconds, a.seconds)) },
	func(a, b demand) int { return cmp.Or(cmp.Compare(b.seconds, a.seconds), b.devices-a.devices) },
	func(a, b demand) int { return cmp.Compare(b.deviceSeconds(), a.deviceSeconds()) },
}

// bestOrder returns the tests' indices in the order, among sortRules, with the shortest [queueTime].
// No test may need more than the machine's devices.
func bestOrder(tests []demand, devices int) []int {
	var orders [][]int
	for _, rule := range sortRules {
		order := make([]int, len(tests))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return rule(tests[a], tests[b]) })
		orders = append(orders, order)
	}
	return slices.MinFunc(orders, func(a, b []int) int {
		return cmp.Compare(queueTime(tests, a, devices), queueTime(tests, b, devices))
	})
}

// queueTime returns when the last test ends, if the first one that fits starts whenever devices are free.
func queueTime(tests []demand, order []int, free int) (now float64) {
	type started struct {
		devices int
		end     float64
	}
	var running []started
	waiting := slices.Clone(order)
	for len(waiting)+len(running) > 0 {
		next := slices.IndexFunc(waiting, func(i int) bool { return tests[i].devices <= free })
		if next >= 0 {
			test := tests[waiting[next]]
			waiting = slices.Delete(waiting, next, next+1)
			running = append(running, started{test.devices, now + test.seconds})
			free -= test.devices
			continue
		}
		slices.SortStableFunc(running, func(a, b started) int { return cmp.Compare(a.end, b.end) })
		now = running[0].end
		free += running[0].devices
		running = running[1:]
	}
	return now
}
