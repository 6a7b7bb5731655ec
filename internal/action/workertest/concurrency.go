package workertest

import (
	"context"
	"slices"
	"strings"
	"sync"
)

// groups holds the concurrency groups. The first of a group's turns runs, and the others are pending.
type groups struct {
	mu    sync.Mutex
	turns map[string][]*turn
}

// turn is the place of a run or a job in its group.
type turn struct {
	come   chan struct{}
	cancel context.CancelCauseFunc
	leave  func()
}

// enterGroup takes the key "concurrency" of a workflow or a job. Without one, the turn has come.
func (p *Project) enterGroup(setting token, contexts object, cancel context.CancelCauseFunc) *turn {
	var value any
	p.ok(p.parser.evaluate(setting, contexts, nil, &value))
	name, _ := value.(string)
	keys, isMapping := value.(object)
	if isMapping {
		name, _ = keys["group"].(string)
	}
	t := &turn{come: make(chan struct{}), cancel: cancel, leave: func() {}}
	if name == "" {
		close(t.come)
		return t
	}
	p.groups.enter(strings.ToLower(name), t, truthy(keys["cancel-in-progress"]), keys["queue"] == "max")
	return t
}

func (g *groups) enter(name string, t *turn, cancelInProgress, keepPending bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for i, earlier := range g.turns[name] {
		if i == 0 && cancelInProgress || i > 0 && !keepPending {
			earlier.cancel(cancellation("Canceling since a higher priority waiting request for " + name + " exists"))
		}
	}
	if g.turns == nil {
		g.turns = map[string][]*turn{}
	}
	g.turns[name] = append(g.turns[name], t)
	g.admit(name)
	t.leave = func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.turns[name] = slices.DeleteFunc(g.turns[name], func(other *turn) bool { return other == t })
		g.admit(name)
	}
}

func (g *groups) admit(name string) {
	if turns := g.turns[name]; len(turns) > 0 && !turns[0].hasCome() {
		close(turns[0].come)
	}
}

func (t *turn) hasCome() bool { return closed(t.come) }

// wait reports whether the turn came before a cancel.
func (t *turn) wait(cancelled context.Context) bool {
	select {
	case <-t.come:
	case <-cancelled.Done():
	}
	return cancelled.Err() == nil
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
