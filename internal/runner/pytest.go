package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/shardline/shardline/internal/runner/batch"
	"github.com/shardline/shardline/internal/runner/proc"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/internal/runner/triage"
	"github.com/shardline/shardline/internal/text/textfile"
	"github.com/shardline/shardline/shards"
)

// tryBatch makes one call of pytest, whose time limit is the longest of the tests' own.
// It returns the results that the call proves: nil if it broke off, and an empty map if it hung.
func (p *processes) tryBatch(ctx context.Context, tests []shards.PlannedTest) (map[shards.TestID]*batchedTry, error) {
	log, err := p.writer.CreateLog(shards.TestID{File: "batch"})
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
	command := p.batchCommand(tests, report)
	command.Output = output
	p.Logf("running a batch of %d files; its output goes to %s", len(tests), log.Name)
	ended, err := proc.Run(ctx, command)
	err = cmp.Or(err, output.Flush())
	switch {
	case err != nil:
		return nil, fmt.Errorf("a batch: %w", err)
	case ended.Interrupted:
		return nil, context.Canceled
	case ended.TimedOut: // halving would wait out the limit again for each half
		p.Logf("the batch reached its time limit, so its files run one by one")
		return map[shards.TestID]*batchedTry{}, nil
	case len(ended.Leaked) > 0:
		p.Logf("the batch left behind: %q", ended.Leaked)
	}
	var targets []string
	for _, test := range tests {
		targets = append(targets, test.File)
	}
	text, _ := textfile.Read(report, batch.MaxReportSize) // a report that cannot be read proves nothing
	proved := batch.Results(text, ended.ExitCode, targets)
	if proved == nil {
		p.Logf("the batch ended with status %d and no sound report, so it is halved", ended.ExitCode)
		return nil, nil
	}
	parts := map[shards.TestID]*batchedTry{}
	for _, test := range tests {
		if result, found := proved[test.File]; found {
			parts[test.TestID] = p.judgeBatched(result, log.Name)
		}
	}
	return parts, nil
}

// batchCommand is the configured command, with all the tests in the place of {file}.
func (p *processes) batchCommand(tests []shards.PlannedTest, report string) proc.Command {
	command := proc.Command{Dir: filepath.Join(p.Root, p.Config.Workdir), Env: p.env(p.settings(tests[0]).Env)}
	at := slices.Index(p.Config.Command, "{file}")
	var files []string
	for _, test := range tests {
		files = append(files, p.args(test.TestID)[at])
		command.Limit = max(command.Limit, p.settings(test).Timeout)
	}
	command.Args = slices.Concat(p.Config.Command[:at], files, p.Config.Command[at+1:], batch.Options(p.Root, report))
	return command
}

func (p *processes) judgeBatched(result batch.Result, log string) *batchedTry {
	result.Output = p.Secrets.Text(result.Output)
	batched := &batchedTry{output: result.Output}
	batched.Try = shards.Try{Outcome: result.Outcome, Seconds: roundSeconds(result.Seconds), Log: log}
	if result.Outcome.Failed() {
		reader := p.rules.NewReader()
		_, _ = io.WriteString(reader, result.Output) // it never fails
		batched.Failure = reader.Judge(triage.Exit{Code: 1}).Failure
	}
	return batched
}
