package action

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/runner/proc"
	"github.com/shardline/shardline/internal/runner/redact"
	"github.com/shardline/shardline/internal/runner/triage"
	"github.com/shardline/shardline/internal/text/textfile"
	"github.com/shardline/shardline/shards"
)

const maxEnvSize = 4 << 20

// Script is one of the project's own steps round a shard's tests. shardline runs it, and not the workflow,
// because only its output can tell a sick machine from broken code.
type Script struct {
	Name, Text string
	Dir        string
	Env        []string
	Secrets    redact.Secrets
	Limit      time.Duration
	// Log is the file that keeps the output.
	Log string
}

// ShardEnv returns the variables that tell scripts and tests which shard they are part of.
func ShardEnv(plan *shards.Plan, shard shards.Shard, artifacts string) []string {
	pool, _ := plan.Pools.Named(shard.Pool)
	return []string{
		"SHARDLINE_PIPELINE=" + plan.Pipeline, "SHARDLINE_POOL=" + shard.Pool, "SHARDLINE_BACKEND=" + pool.Backend,
		"SHARDLINE_SHARD=" + shard.ID, "SHARDLINE_SUITES=" + suitesOf(shard), "SHARDLINE_ARTIFACTS=" + artifacts,
	}
}

// wrapper saves the environment as the script leaves it: by the trap after "exit 0", and by the last line if the
// script has set a trap of its own.
const wrapper = `shardline_files=$1; shift
shardline_save() { /usr/bin/env -0 >"$shardline_files/exported"; }
trap shardline_save EXIT
export GITHUB_ENV=$shardline_files/env GITHUB_PATH=$shardline_files/path
source "$shardline_files/script"
shardline_save`

// Run runs a script in a group of its own. It returns the environment that the script leaves, or else why it failed.
func (j *Job) Run(ctx context.Context, s Script, rules *triage.Rules) ([]string, *shards.Failure, error) {
	files, err := os.MkdirTemp(j.action.Getenv("RUNNER_TEMP"), "shardline-"+s.Name)
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(files)
	if err := os.WriteFile(filepath.Join(files, "script"), []byte(s.Text), 0o600); err != nil {
		return nil, nil, err
	}
	log, err := os.Create(s.Log)
	if err != nil {
		return nil, nil, err
	}
	defer log.Close()
	group := j.Group("Output of " + s.Name)
	defer group.Close()
	output := s.Secrets.Writer(io.MultiWriter(log, group))
	ended, err := proc.Run(ctx, proc.Command{
		Args: []string{"bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", wrapper, s.Name, files},
		Dir:  s.Dir, Env: s.Env, Output: output, Limit: s.Limit,
	})
	switch err = cmp.Or(err, output.Flush()); {
	case err != nil:
		return nil, nil, err
	case ended.Interrupted:
		return nil, nil, context.Canceled
	case ended.ExitCode == 0 && !ended.TimedOut:
		return exported(files, s.Env), nil, nil
	}
	failure, err := rules.JudgeSetup(io.NewSectionReader(log, 0, 1<<62))
	if err == nil && ended.TimedOut {
		failure.Reason = fmt.Sprintf("%s ran past its limit of %s; %s", s.Name, s.Limit, failure.Reason)
	}
	return nil, failure, err
}

// exported returns what a script exported, with what it wrote to GITHUB_ENV and GITHUB_PATH as a step of a workflow would.
func exported(files string, before []string) []string {
	env := slices.Clone(before) // a script that ends in exec saves nothing
	if saved, err := os.ReadFile(filepath.Join(files, "exported")); err == nil && len(saved) > 0 {
		env = slices.DeleteFunc(strings.Split(string(saved), "\x00"), func(pair string) bool {
			return pair == "" || strings.HasPrefix(pair, "GITHUB_ENV=") || strings.HasPrefix(pair, "GITHUB_PATH=")
		})
	}
	assignments, _ := textfile.Read(filepath.Join(files, "env"), maxEnvSize) // most scripts write neither file
	env = append(env, parseEnvFile(string(assignments))...)
	path, _ := proc.LookupEnv(env, "PATH")
	folders, _ := textfile.Read(filepath.Join(files, "path"), maxEnvSize)
	for folder := range strings.FieldsFuncSeq(string(folders), func(r rune) bool { return r == '\n' }) {
		path = folder + ":" + path
	}
	return append(env, "PATH="+path)
}

// parseEnvFile reads lines of NAME=value, and values of several lines between NAME<<WORD and WORD.
func parseEnvFile(text string) (env []string) {
	for lines := strings.Split(text, "\n"); len(lines) > 0; lines = lines[1:] {
		if name, word, found := strings.Cut(lines[0], "<<"); found && !strings.Contains(name, "=") {
			end := 1 + slices.Index(lines[1:], word)
			if end == 0 {
				break // the value was never closed
			}
			env, lines = append(env, name+"="+strings.Join(lines[1:end], "\n")), lines[end:]
		} else if strings.Contains(lines[0], "=") {
			env = append(env, lines[0])
		}
	}
	return env
}
