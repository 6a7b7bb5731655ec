package workertest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"unicode/utf16"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

// The types of the messages that Runner.Listener sends to its worker.
const (
	jobMessage      = 1
	cancelMessage   = 2
	shutdownMessage = 3
)

// worker is a Runner.Worker process with its one job.
type worker struct {
	project  *Project
	runner   *runner
	ids      githubtest.RuntimeJob
	apiToken string
	report   *report
	messages *os.File
	exited   chan struct{}
	exit     error // never nil: success is the status 100
}

func (l *leg) startWorker(machine *runner) (*worker, error) {
	p, runID := l.project, l.node.run.ID
	w := &worker{
		project: p, runner: machine, exited: make(chan struct{}),
		ids: p.Hub.AddRuntimeJob(runID), apiToken: p.Hub.AddToken(github.ActionsBot, l.tokenPermissions()...),
	}
	w.report = p.services.expect(w.ids.JobBackendID, func(steps []github.Step) {
		p.Hub.UpdateJob(runID, l.job.Name, func(job *github.Job) { job.Steps = steps })
	})
	message, messageErr := l.message(w.ids, w.apiToken)
	in, messages, inErr := os.Pipe()
	unread, out, outErr := os.Pipe()
	if err := errors.Join(messageErr, inErr, outErr, machine.install()); err != nil {
		return nil, err
	}
	defer in.Close()
	defer out.Close()
	w.messages = messages

	cmd := exec.Command(filepath.Join(machine.root, "bin", "Runner.Worker"), "spawnclient", "3", "4")
	cmd.Dir, cmd.ExtraFiles = filepath.Dir(cmd.Path), []*os.File{in, out}
	cmd.Env = append(p.environment(machine), w.mark(), podFaultVariable+"="+string(l.fault.Kind))
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr // it writes only when it breaks
	if machine.NonRoot {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: runnerUser, Gid: runnerUser}}
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		w.exit = cmd.Wait()
		_, _ = messages.Close(), unread.Close()
		close(w.exited)
	}()
	w.send(jobMessage, message)
	return w, nil
}

// send writes a message: its type, its length in bytes, and its text in UTF-16.
func (w *worker) send(kind int32, text string) {
	units := utf16.Encode([]rune(text))
	for _, part := range []any{kind, int32(2 * len(units)), units} {
		_ = binary.Write(w.messages, binary.LittleEndian, part) // the worker may have exited
	}
}

// mark is a variable that every process of the job inherits, also in a container or a pod.
func (w *worker) mark() string { return "WORKERTEST_JOB=" + w.runner.root + ":" + w.ids.JobBackendID }

// kill ends the job as a power cut would.
func (w *worker) kill() {
	w.report.close()
	killMarked(w.mark())
}

// finish returns what the worker reported. On a runner that is kept, what the job left running stays.
func (w *worker) finish() *report {
	w.report.update(func() {
		if w.report.completion == nil {
			w.project.ok(fmt.Errorf("a worker ended with no report: %w\n%s", w.exit, w.runner.lastTrace()))
		}
	})
	w.report.close()
	w.project.Hub.Revoke(w.apiToken, w.ids.Token)
	if w.runner.kept {
		w.project.t.Cleanup(w.kill)
	} else {
		w.kill()
	}
	return w.report
}
