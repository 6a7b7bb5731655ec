package config

import "time"

// Watch holds the limits of what "shardline watch" does by itself.
type Watch struct {
	Attempts *int      `yaml:"attempts" doc:"How many attempts in a row a run may lose to the fleet, with no new pass, before a person must step in; 1 re-dispatches nothing. Default: 2."`
	AtOnce   *int      `yaml:"at-once" doc:"How many re-dispatched runs may be under way, or have been lost again within the hour. Default: 10."`
	Ignore   Globs     `yaml:"ignore" doc:"Globs of the workflow files, such as docs.yml, that watch neither shows, re-dispatches nor cancels."`
	After    List      `yaml:"after" doc:"The names of the project's own workflows whose end starts watch at once, with no waiting job."`
	Wait     *Duration `yaml:"wait" doc:"How long a job may wait for an attempt that ends without an event; 0 turns all waiting off. Default: 26h."`
}

// MaxAttempts returns how many attempts in a row may fail through faults of the machines.
func (w Watch) MaxAttempts() int { return valueOr(w.Attempts, 2) }

// MaxAtOnce returns how many re-dispatches may run at the same time.
func (w Watch) MaxAtOnce() int { return valueOr(w.AtOnce, 10) }

// MaxWait returns how long after its start an attempt is awaited.
// The default is longer than the day for which GitHub lets a job wait for a runner.
func (w Watch) MaxWait() time.Duration { return valueOr(w.Wait, Duration{26 * time.Hour}).Duration }

func (w Watch) check(at place) {
	at.key("attempts").within(w.MaxAttempts(), 1, 10)
	at.key("at-once").within(w.MaxAtOnce(), 1, 100)
}
