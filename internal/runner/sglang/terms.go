package sglang

import (
	"errors"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/shards"
)

// Terms are the script's flags for time limits and retries. Times are seconds.
type Terms struct {
	// Timeout, unless it is 0, is the time limit of every file.
	Timeout uint
	// TimeoutFromEstimate gives each file a limit of its own instead.
	TimeoutFromEstimate bool
	// Retry gives each file Attempts tries, and adds RetryTime to Timeout.
	Retry               bool
	Attempts, RetryTime uint
	// RetryWait is the pause before a further try.
	RetryWait uint
}

// Check explains what is wrong with the terms, in the words of the script's flags.
func (t Terms) Check() error {
	if t.Attempts < 1 {
		return errors.New("--max-attempts must be at least 1")
	}
	return nil
}

// Apply lays the terms over the configured settings with which the host runs tests.
func (t Terms) Apply(host *runner.Host) {
	host.Adjust, host.RetryWait = t.adjust, runner.Seconds(float64(t.RetryWait))
}

func (t Terms) adjust(test shards.PlannedTest, settings *config.Effective) {
	if t.Retry {
		settings.Retries = int(t.Attempts) - 1
	}
	switch estimate := max(test.Estimate, test.Declared); {
	case t.TimeoutFromEstimate:
		settings.Timeout = runner.Seconds(max(1.5*estimate, estimate+1800))
	case t.Timeout > 0 && t.Retry:
		settings.Timeout = runner.Seconds(float64(t.Timeout + t.RetryTime))
	case t.Timeout > 0:
		settings.Timeout = runner.Seconds(float64(t.Timeout))
	}
}
