package action

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/shardline/shardline/internal/action/job"
	"github.com/shardline/shardline/internal/runner/proc"
	"github.com/shardline/shardline/internal/runner/redact"
	"github.com/shardline/shardline/internal/runner/triage"
	"github.com/shardline/shardline/shards"
)

// A script is the project's install or tear-down. shardline runs it, and not the workflow, because only its output
// shows whether the machine or the code is the cause of a failure.
type script struct {
	name, text string
	dir        string
	env        []string
	secrets    redact.Secrets
	limit      time.Duration
	logFile    string
}

// wrapper saves the environment as the script leaves it: by the trap after "exit 0", and by the last line if the
// script has set a trap of its own.
const wrapper = `shardline_files=$1; shift
shardline_save() { /usr/bin/env -0 >"$shardline_files/exported"; }
trap shardline_save EXIT
export GITHUB_ENV=$shardline_files/env GITHUB_PATH=$shardline_files/path
source "$shardline_files/script"
shardline_save`

// run runs the script in a group of its own. It returns the environment that the script leaves, or else why it failed.
func (s script) run(ctx context.Context, j *job.Job, rules *triage.Rules) ([]string, *shards.Failure, error) {
	files, err := os.MkdirTemp(j.TempDir(), "shardline-"+s.name)
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(files)
	if err := os.WriteFile(filepath.Join(files, "script"), []byte(s.text), 0o600); err != nil {
		return nil, nil, err
	}
	log, err := os.Create(s.logFile)
	if err != nil {
		return nil, nil, err
	}
	defer log.Close()
	group := j.Group("Output of " + s.name)
	defer group.Close()
	output := s.secrets.Writer(io.MultiWriter(log, group))
	ended, err := proc.Run(ctx, proc.Command{
		Args: []string{"bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", wrapper, s.name, files},
		Dir:  s.dir, Env: s.env, Output: output, Limit: s.limit,
	})
	err = cmp.Or(err, output.Flush())
	switch {
	case err != nil:
		return nil, nil, err
	case ended.Interrupted:
		return nil, nil, context.Canceled
	case ended.ExitCode == 0 && !ended.TimedOut:
		return exportedEnv(files, s.env), nil, nil
	}
	failure, err := rules.JudgeSetup(io.NewSectionReader(log, 0, 1<<62))
	if err == nil && ended.TimedOut {
		failure.Reason = fmt.Sprintf("%s ran past its limit of %s; %s", s.name, s.limit, failure.Reason)
	}
	return nil, failure, err
}
