package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/shardline/shardline/internal/batch"
	"github.com/shardline/shardline/internal/proc"
	"github.com/shardline/shardline/internal/results"
	"github.com/shardline/shardline/internal/textfile"
	"github.com/shardline/shardline/internal/triage"
	"github.com/shardline/shardline/shards"
)

// Batcher tries several tests of one suite in one process.
type Batcher interface {
	// TryTogether returns the results that the process proves: nil if it broke off, and none if it hung.
	TryTogether(ctx context.Context, tests []shards.PlannedTest) (map[shards.TestID]*Batched, error)
}

// Batched is one test's part of a batch.
type Batched struct {
	Tried
	Output string
}

// batchFrom runs the batch that starts at a test, unless that has a pass or has been in one.
// A changed file stays out: after an error or a crash in a batch it would run again, which is a retry.
func (s *Shard) batchFrom(ctx context.Context, first int) error {
	var members []int
	for i := first; i < len(s.Tests) && len(members) < s.BatchSize; i++ {
		test := s.Tests[i]
		if _, been := s.batched[test.TestID]; !been && !test.Changed && test.Suite == s.Tests[first].Suite && !s.settled(test) {
			members, s.batched[test.TestID] = append(members, i), nil
		} else if i == first {
			return nil
		}
	}
	return s.runBatch(ctx, members)
}

// runBatch records passes at once. A failure waits for its test's turn, and a test with no result then runs alone.
// A batch that breaks off is halved, until the file at fault is on its own.
func (s *Shard) runBatch(ctx context.Context, members []int) error {
	if len(members) < 2 {
		return nil
	}
	tests, sources := make([]shards.PlannedTest, len(members)), make([]string, len(members))
	for n, i := range members {
		tests[n], sources[n] = s.Tests[i], s.Machine.Source(s.Tests[i].TestID)
	}
	if s.Gate != nil {
		if err := s.Gate.Wait(ctx, tests[0]); err != nil {
			return err
		}
	}
	started := s.Now()
	parts, err := s.Batcher.TryTogether(ctx, tests)
	if err != nil {
		return err
	}
	if parts == nil {
		if err := s.runBatch(ctx, members[:len(members)/2]); err != nil {
			return err
		}
		return s.runBatch(ctx, members[len(members)/2:])
	}
	if s.Gate != nil {
		s.Gate.LeftBehind(ctx, "the batch that starts with "+tests[0].File)
	}
	for n, test := range tests {
		result := parts[test.TestID]
		if result == nil {
			continue
		}
		result.Started, result.Source, s.batched[test.TestID] = started, sources[n], result
		if !result.Outcome.Failed() {
			if _, err := s.confirm(context.WithoutCancel(ctx), s.step(members[n])); err != nil {
				return err
			}
		}
	}
	return nil
}

// TryTogether implements [Batcher] with one call of pytest, whose time limit is the longest of the tests' own.
func (p *Processes) TryTogether(ctx context.Context, tests []shards.PlannedTest) (map[shards.TestID]*Batched, error) {
	log, err := p.Results.CreateLog(shards.TestID{File: "batch"})
	if err != nil {
		return nil, err
	}
	defer log.Close()
	scratch, err := os.MkdirTemp("", "shardline-")
	if err != nil {
		return nil, results.DiskError(err)
	}
	defer os.RemoveAll(scratch)
	report := filepath.Join(scratch, "report.xml")
	output := p.Secrets.Writer(log)
	command := proc.Command{Dir: filepath.Join(p.Root, p.Config.Workdir), Env: p.env(p.Settings(tests[0]).Env), Output: output}
	var targets []string
	at := slices.Index(p.Config.Command, "{file}")
	command.Args = slices.Clone(p.Config.Command[:at])
	for _, test := range tests {
		targets, command.Args = append(targets, test.File), append(command.Args, p.args(test.TestID)[at])
		command.Limit = max(command.Limit, p.Settings(test).Limit)
	}
	command.Args = slices.Concat(command.Args, p.Config.Command[at+1:], batch.Options(p.Root, report))

	p.Logf("running a batch of %d files; its output goes to %s", len(tests), log.Name)
	ended, err := proc.Run(ctx, command)
	switch err = cmp.Or(err, output.Flush()); {
	case err != nil:
		return nil, fmt.Errorf("a batch: %w", err)
	case ended.Interrupted:
		return nil, context.Canceled
	case ended.TimedOut: // halving would wait out the limit again at each step
		p.Logf("the batch reached its time limit, so its files run one by one")
		return map[shards.TestID]*Batched{}, nil
	case len(ended.Leaked) > 0:
		p.Logf("the batch left behind: %q", ended.Leaked)
	}
	text, _ := textfile.Read(report, batch.MaxReportSize) // a report that cannot be read proves nothing
	proved := batch.Results(text, ended.ExitCode, targets)
	if proved == nil {
		p.Logf("the batch ended with status %d and no sound report, so it is halved", ended.ExitCode)
		return nil, nil
	}
	parts := map[shards.TestID]*Batched{}
	for _, test := range tests {
		if result, found := proved[test.File]; found {
			parts[test.TestID] = p.judgeBatched(result, log.Name)
		}
	}
	return parts, nil
}

func (p *Processes) judgeBatched(result batch.Result, log string) *Batched {
	result.Output = p.Secrets.Text(result.Output)
	batched := &Batched{Output: result.Output}
	batched.Outcome, batched.Seconds, batched.Log = result.Outcome, math.Round(result.Seconds*1000)/1000, log
	if result.Outcome.Failed() {
		reader := p.Rules.NewReader()
		_, _ = io.WriteString(reader, result.Output) // it never fails
		batched.Failure = reader.Judge(triage.Exit{Code: 1}).Failure
	}
	return batched
}
