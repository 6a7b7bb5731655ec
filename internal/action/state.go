package action

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// stopPatience is how long a shard's process gets to end its test and write its journal, before it is killed.
const stopPatience = 20 * time.Second

// Result is how the run of a shard ended, as the Action's output "result" has it.
type Result string

// The results. There is none after a cancel, or if the process was killed.
const (
	ResultPassed     Result = "passed"
	ResultFailed     Result = "failed"
	ResultHandedBack Result = "handed-back"
	ResultStopped    Result = "stopped"
)

// ShardState is what the step that runs a shard leaves for the later steps of its job. Outputs would not do: a
// cancelled step sets none, and Kubernetes' container hook drops those of a step that fails.
type ShardState struct {
	PID      int
	Result   Result
	Teardown *Teardown

	file string
}

// Teardown is the project's tear-down, saved so that it does not depend on what the tests leave of the workspace.
type Teardown struct {
	Text, Dir, Log string
	// Env is what the shard and its install added to the step's own variables.
	Env []string
	// Secrets are the names of the variables to mask.
	Secrets []string
}

// ShardState reads the state of a shard in this job. It is empty if the shard has not started.
func (j *Job) ShardState(shard string) (*ShardState, error) {
	name := fmt.Sprintf("shardline-%s-%d-%s.json", j.action.Getenv("GITHUB_RUN_ID"), j.Attempt(), filepath.Base(shard))
	state := &ShardState{file: filepath.Join(j.action.Getenv("RUNNER_TEMP"), name)}
	return state, state.load()
}

func (s *ShardState) load() error {
	text, err := os.ReadFile(s.file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(text, s)
}

// Save writes the state where only this user can read it, since install may export credentials.
func (s *ShardState) Save() error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.file, text, 0o600)
}

func (s *ShardState) lock() *flock.Flock { return flock.New(s.file + ".lock") }

// Begin marks this process as the one that runs the shard, until end is called or the process is gone.
func (s *ShardState) Begin() (end func(), err error) {
	lock := s.lock()
	_, _ = lock.TryLock() // on a file system without locks the tests still run
	s.PID, s.Result, s.Teardown = os.Getpid(), "", nil
	return func() { _ = lock.Close() }, s.Save()
}

// Stop interrupts the process that runs the shard, if it is still there, and waits for its end. In a container a
// cancel reaches only the client outside, and leaves that process running.
func (s *ShardState) Stop(ctx context.Context) error {
	lock := s.lock()
	defer lock.Close()
	free, err := lock.TryLock()
	if free || err != nil || s.PID <= 0 { // only the lock proves that the id is still that process's
		return nil //nolint:nilerr // without locks nothing is known to be running
	}
	_ = syscall.Kill(s.PID, syscall.SIGINT) // it may have ended this moment
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	if ended, _ := lock.TryLockContext(ctx, 20*time.Millisecond); !ended {
		_ = syscall.Kill(s.PID, syscall.SIGKILL) // its supervisor then ends the test
	}
	return s.load()
}
