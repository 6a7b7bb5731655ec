package sglang

import (
	"errors"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/shards"
)

// Options are the script's flags for time limits and retries. Times are seconds.
type Options struct {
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

// Check explains what is wrong with the options, in the words of the script's flags.
func (o Options) Check() error {
	if o.Attempts < 1 {
		return errors.New("--max-attempts must be at least 1")
	}
	return nil
}

// Apply makes the options override the configured settings.
func (o Options) Apply(host *runner.Host) {
	host.Adjust = o.adjust
	host.RetryWait = runner.Seconds(float64(o.RetryWait))
}

func (o Options) adjust(test shards.PlannedTest, settings *config.Effective) {
	if o.Retry {
		settings.Retries = int(o.Attempts) - 1
	}
	estimate := max(test.Estimate, test.Declared)
	switch {
	case o.TimeoutFromEstimate:
		settings.Timeout = runner.Seconds(max(1.5*estimate, estimate+1800))
	case o.Timeout > 0 && o.Retry:
		settings.Timeout = runner.Seconds(float64(o.Timeout + o.RetryTime))
	case o.Timeout > 0:
		settings.Timeout = runner.Seconds(float64(o.Timeout))
	}
}
