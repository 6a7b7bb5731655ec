package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/testenv"
)

func TestMain(m *testing.M) {
	Supervise()
	if len(os.Args) == 3 && os.Args[1] == "as-runner" {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		res, err := Run(ctx, Command{Args: python(os.Args[2]), Output: os.Stdout})
		stop()
		fmt.Println("interrupted:", res.Interrupted, err)
		return
	}
	os.Exit(m.Run())
}

// python runs a script that first locks the file "lock". Forks share the lock, so it is free only when all are gone.
func python(script string) []string {
	const prelude = `import fcntl, os, signal, socket, sys, time
lock = os.open("lock", os.O_CREAT); os.set_inheritable(lock, True); fcntl.flock(lock, fcntl.LOCK_EX)
`
	return []string{"python3", "-u", "-c", prelude + script}
}

func lock(t *testing.T, dir string, flags int) error {
	t.Helper()
	f, err := os.Open(filepath.Join(dir, "lock"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|flags)
}

func wantAllGone(t *testing.T, dir string) {
	t.Helper()
	if err := lock(t, dir, syscall.LOCK_NB); err != nil {
		t.Errorf("a process survived: %v", err)
	}
}

func run(t *testing.T, c Command) (Result, string) {
	t.Helper()
	var out strings.Builder
	c.Output = &out
	res, err := Run(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return res, out.String()
}

func needsLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can adopt orphans")
	}
}

type writerFunc func([]byte) error

func (f writerFunc) Write(p []byte) (int, error) { return len(p), f(p) }

func TestStatusAndOutput(t *testing.T) {
	for _, c := range []struct {
		script, output, signal string
		code                   int
	}{
		{script: "echo a; echo b >&2; cat; printf c", output: "a\nb\nc"},
		{script: "exit 7", code: 7},
		{script: "kill -KILL $$", code: 137, signal: "SIGKILL"},
		{script: "kill -TERM 0", code: 143, signal: "SIGTERM"},
		{script: "kill -QUIT $PPID; echo on", output: "on\n"},
	} {
		res, out := run(t, Command{Args: []string{"sh", "-c", c.script}})
		if res.ExitCode != c.code || res.Signal != c.signal || out != c.output || res.Interrupted || res.TimedOut || res.Leaked != nil {
			t.Errorf("%s: %+v, output %q", c.script, res, out)
		}
	}
}

func TestProgramIsFoundByItsOwnEnvironment(t *testing.T) {
	dir := testenv.Tree(t, map[string]string{"bin/工具": "#!/bin/sh\necho $WORD $1"})
	for _, name := range []string{"工具", "bin/工具"} {
		_, out := run(t, Command{Args: []string{name, "$HOME"}, Dir: dir, Env: []string{"PATH=" + dir + "/bin", "WORD=hi"}})
		if out != "hi $HOME\n" {
			t.Errorf("%s printed %q", name, out)
		}
	}
}

func TestCannotStart(t *testing.T) {
	for want, c := range map[string]Command{
		"empty":           {},
		"no-such-program": {Args: []string{"no-such-program"}},
		"no-such-folder":  {Args: []string{"true"}, Dir: "no-such-folder"},
	} {
		if _, err := Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v does not name %q", err, want)
		}
	}
}

func TestOrphansEndAndAreCharged(t *testing.T) {
	needsLinux(t)
	t.Parallel()
	const script = `
r, w = os.pipe()
if os.fork() == 0:
    if os.fork(): os._exit(0)
    port = socket.create_server(("127.0.0.1", 0))
    %s
    os.close(w)
    %s
    time.sleep(600)
os.close(w); os.read(r, 1)`
	const stubborn = "os.setsid(); signal.signal(signal.SIGTERM, signal.SIG_IGN)"
	for name, steps := range map[string][]any{
		"double fork":    {"", ""},
		"setsid":         {"os.setsid()", ""},
		"no environment": {"os.setsid()", `os.execve("/bin/sleep", ["sleep", "600"], {})`},
		"odd name":       {`open("/proc/self/comm", "w").write("a) Z 1 (b")`, ""},
		"stopped":        {"os.setsid()", "os.kill(os.getpid(), signal.SIGSTOP)"},
		"keeps forking":  {stubborn, "for _ in range(3000 if os.fork() else 0): os.fork() and os._exit(0); os.setsid(); time.sleep(.005)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			res, out := run(t, Command{Args: python(fmt.Sprintf(script, steps...)), Dir: dir})
			if res.ExitCode != 0 || len(res.Leaked) == 0 || res.Interrupted || out != "" {
				t.Errorf("%+v, output %q", res, out)
			}
			wantAllGone(t, dir)
		})
	}
}

func TestResourceTrackerIsNoLeak(t *testing.T) {
	// The tracker handles requests in order: once it has complained of this one, it is up and reading.
	res, out := run(t, Command{Dir: t.TempDir(), Args: python(`
from multiprocessing import resource_tracker
r, w = os.pipe(); os.dup2(w, 2)
resource_tracker.unregister("/unknown", "semaphore"); os.read(r, 1)`)})
	if res.ExitCode != 0 || res.Leaked != nil {
		t.Errorf("%+v, output %q", res, out)
	}
}

func TestNothingElseIsTouched(t *testing.T) {
	needsLinux(t)
	t.Parallel()
	bystander := exec.CommandContext(t.Context(), "sleep", "600")
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dir, orphaned := t.TempDir(), false
	// While a sibling command has an orphan, another leaks a process of the same name.
	sibling, err := Run(ctx, Command{Dir: dir, Args: python(`
if os.fork() == 0:
    os.setsid(); os.fork() or os.execvp("sleep", ["sleep", "600"]); os._exit(0)
os.wait(); os.close(lock); os.write(1, b"."); time.sleep(600)`), Output: writerFunc(func([]byte) error {
		res, err := Run(ctx, Command{Args: []string{"sh", "-c", "sleep 600 &"}})
		if len(res.Leaked) != 1 {
			t.Errorf("leaked %q, want one process", res.Leaked)
		}
		orphaned = lock(t, dir, syscall.LOCK_NB) != nil
		cancel()
		return err
	})})
	if err != nil || !orphaned || !sibling.Interrupted {
		t.Errorf("sibling: %+v, %v; its orphan survived the other's clean-up: %v", sibling, err, orphaned)
	}
	wantAllGone(t, dir)
	_ = bystander.Process.Signal(syscall.SIGUSR1)
	if err := bystander.Wait(); !strings.Contains(fmt.Sprint(err), "user defined signal 1") {
		t.Errorf("the bystander ended with %v", err)
	}
}

func TestHangKeepsItsLastOutput(t *testing.T) {
	t.Parallel()
	for trap, code := range map[string]int{"''": 137, "'exit 0'": 0} {
		res, out := run(t, Command{Limit: time.Second, Args: []string{"sh", "-c", "trap " + trap + " TERM; printf loading; sleep 600 & wait"}})
		if !res.TimedOut || res.Interrupted || res.ExitCode != code || out != "loading" {
			t.Errorf("trap %s: %+v, output %q", trap, res, out)
		}
	}
}

func TestCancelledBeforeStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if res, err := Run(ctx, Command{Args: []string{"true"}}); err != nil || !res.Interrupted {
		t.Errorf("%+v, %v", res, err)
	}
}

func TestFullDiskEndsTheCommand(t *testing.T) {
	dir := t.TempDir()
	_, err := Run(t.Context(), Command{Dir: dir, Args: python("while True: print('x' * 999)"),
		Output: writerFunc(func([]byte) error { return syscall.ENOSPC })})
	if !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("error %v", err)
	}
	wantAllGone(t, dir)
}

func TestPipeHeldFromOutside(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	fmt.Fprint(w, "last words")
	var out strings.Builder
	if err := errors.Join(r.SetReadDeadline(time.Now()), forward(&out, r)); err != nil || out.String() != "last words" {
		t.Errorf("%q, %v", &out, err)
	}
}

func TestKilledSupervisorIsNoPass(t *testing.T) {
	dir := t.TempDir()
	res, _ := run(t, Command{Dir: dir, Args: python("os.fork() and os.kill(os.getppid(), 9); time.sleep(600)")})
	if err := lock(t, dir, 0); err != nil || !res.Interrupted || res.ExitCode == 0 {
		t.Errorf("%+v, %v", res, err)
	}
}

// A terminal's Ctrl-C and a harness's kill both go to the runner's whole process group.
func TestSignalToTheRunner(t *testing.T) {
	needsLinux(t)
	t.Parallel()
	for sig, want := range map[syscall.Signal]string{syscall.SIGINT: "interrupted: true <nil>\n", syscall.SIGKILL: ""} {
		self, _ := os.Executable()
		runner := exec.Command(self, "as-runner", "os.fork() or (os.setsid(), print('ready')); time.sleep(600)")
		runner.Dir, runner.SysProcAttr = t.TempDir(), &syscall.SysProcAttr{Setpgid: true}
		pipe, err := runner.StdoutPipe()
		if err := errors.Join(err, runner.Start()); err != nil {
			t.Fatal(err)
		}
		out := bufio.NewReader(pipe)
		_, err = out.ReadString('\n')
		if err := errors.Join(err, syscall.Kill(-runner.Process.Pid, sig)); err != nil {
			t.Fatal(err)
		}
		rest, _ := io.ReadAll(out)
		_ = runner.Wait()
		if err := lock(t, runner.Dir, 0); err != nil || string(rest) != want { // waits until the family is gone
			t.Errorf("%v: output %q, %v", sig, rest, err)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	b.Run("supervised", func(b *testing.B) {
		for b.Loop() {
			if _, err := Run(b.Context(), Command{Args: []string{"true"}}); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			if err := exec.Command("true").Run(); err != nil {
				b.Fatal(err)
			}
		}
	})
}
