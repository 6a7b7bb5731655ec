package sim

import (
	"cmp"
	"iter"
	"slices"
)

// clock runs processes in simulated time. One runs at a time, so they need no locks, and a seed fixes their order.
type clock struct {
	now     float64
	current *process
	due     []*process // the soonest first
}

// process is a function that can sleep.
type process struct {
	wakesAt float64
	resume  func() (struct{}, bool)
	yield   func(struct{}) bool
}

// run returns when body and all the processes that it started have ended.
func (c *clock) run(body func()) {
	c.start(body)
	for len(c.due) > 0 {
		c.current, c.due = c.due[0], c.due[1:]
		c.now = c.current.wakesAt
		c.current.resume()
	}
}

func (c *clock) start(body func()) {
	p := &process{}
	p.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		p.yield = yield
		body()
	})
	c.wake(p, c.now)
}

// wake lets a paused process go on at that moment.
func (c *clock) wake(p *process, moment float64) {
	p.wakesAt = moment
	at, _ := slices.BinarySearchFunc(c.due, moment, func(other *process, moment float64) int {
		return cmp.Or(cmp.Compare(other.wakesAt, moment), -1)
	})
	c.due = slices.Insert(c.due, at, p)
}

// interrupt ends a process's sleep at that moment, if it would last longer.
func (c *clock) interrupt(p *process, moment float64) {
	if moment < p.wakesAt {
		c.due = slices.DeleteFunc(c.due, func(other *process) bool { return other == p })
		c.wake(p, moment)
	}
}

// pause holds the current process until another wakes it.
func (c *clock) pause() {
	c.current.yield(struct{}{})
}

func (c *clock) sleep(seconds float64) {
	c.wake(c.current, c.now+seconds)
	c.pause()
}

// together runs the functions side by side, and returns when all have ended.
func (c *clock) together(bodies []func()) {
	parent, open := c.current, len(bodies)
	for _, body := range bodies {
		c.start(func() {
			body()
			open--
			if open == 0 {
				c.wake(parent, c.now)
			}
		})
	}
	if open > 0 {
		c.pause()
	}
}
