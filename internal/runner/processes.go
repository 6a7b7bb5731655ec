package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/proc"
	"github.com/shardline/shardline/internal/redact"
	"github.com/shardline/shardline/internal/results"
	"github.com/shardline/shardline/internal/triage"
	"github.com/shardline/shardline/shards"
)

// Processes is the [Machine] that runs each test in a process of its own.
type Processes struct {
	// Root is the repository's root, as an absolute path.
	Root   string
	Config *config.Config
	// Env is the environment that the configured variables are added to.
	Env      []string
	Secrets  redact.Secrets
	Settings func(shards.PlannedTest) Settings
	Rules    *triage.Rules
	Results  *results.Writer
	Logf     func(format string, args ...any)
}

// Settings are the terms on which one test runs.
type Settings struct {
	Env     map[string]string
	Limit   time.Duration
	Retries int
	// FreeMemory and DeviceWait are the gate's limit and patience.
	FreeMemory float64
	DeviceWait time.Duration
}

// Source implements [Machine].
func (p *Processes) Source(test shards.TestID) string {
	file, err := os.Open(filepath.Join(p.Root, test.Path()))
	if err != nil {
		return ""
	}
	defer file.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:8])
}

// Try implements [Machine].
func (p *Processes) Try(ctx context.Context, test shards.PlannedTest, live io.Writer) (Tried, error) {
	log, err := p.Results.CreateLog(test.TestID)
	if err != nil {
		return Tried{}, err
	}
	defer log.Close()
	settings, reader := p.Settings(test), p.Rules.NewReader()
	output := p.Secrets.Writer(io.MultiWriter(log, reader, live))
	ended, err := proc.Run(ctx, proc.Command{
		Args:   p.args(test.TestID),
		Dir:    filepath.Join(p.Root, p.Config.Workdir),
		Env:    p.env(settings.Env),
		Output: output,
		Limit:  settings.Limit,
	})
	if err = cmp.Or(err, output.Flush()); err != nil {
		return Tried{}, fmt.Errorf("%s: %w", test.File, err)
	}
	tried := Tried{Try: shards.Try{
		Outcome: shards.OutcomeInterrupted, Seconds: math.Round(ended.Elapsed.Seconds()*1000) / 1000, Leaks: ended.Leaked, Log: log.Name,
	}}
	if !ended.Interrupted {
		judged := reader.Judge(triage.Exit{Code: ended.ExitCode, Signal: ended.Signal, TimedOut: ended.TimedOut})
		tried.Outcome, tried.Failure, tried.Hopeless = judged.Outcome, judged.Failure, judged.Hopeless
	}
	return tried, nil
}

// args names a case as pytest takes it (file::Class::test), or else as unittest does (file Class.test).
func (p *Processes) args(test shards.TestID) (args []string) {
	file, pytest := filepath.Join(p.Root, test.Path()), p.Config.RunsPytest()
	name, parameters, found := strings.Cut(test.Case(), "[")
	if found {
		parameters = "[" + parameters
	}
	if pytest && name != "" {
		file += "::" + strings.ReplaceAll(name, ".", "::") + parameters
	}
	for _, arg := range p.Config.Command {
		args = append(args, strings.ReplaceAll(arg, "{file}", file))
		if !pytest && name != "" && strings.Contains(arg, "{file}") {
			args = append(args, strings.ReplaceAll(name, "::", "."))
		}
	}
	return args
}

func (p *Processes) env(configured map[string]string) []string {
	// Into a pipe Python holds its output back: it would not be live, and a test that hangs would lose its last words.
	env := append([]string{"PYTHONUNBUFFERED=1"}, p.Env...)
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		env = append(env, name+"="+configured[name])
	}
	return env
}
