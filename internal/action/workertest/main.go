package workertest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/shardline/shardline/internal/testenv"
)

// scratchVariable is set only within the namespaces, to a folder that every user may enter.
const scratchVariable = "SHARDLINE_TEST_WORKER_SCRATCH"

// Main is a package's TestMain. It builds shardline, and starts the tests again in namespaces of their own: no job can
// reach beyond loopback, or outlive the tests. Where that cannot be done, the tests that need a worker skip.
func Main(m *testing.M) {
	if scratch() != "" || !installed() {
		status := m.Run()
		stopDocker()
		os.Exit(status)
	}
	unshare := namespaceArguments()
	if unshare == nil {
		os.Exit(m.Run())
	}
	err := runIsolated(append(unshare, os.Args...))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(max(exit.ExitCode(), 1))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func scratch() string { return os.Getenv(scratchVariable) }

// namespaceArguments returns arguments that unshare accepts here, up to the command.
func namespaceArguments() []string {
	// The shell stays, as process 1, to collect orphans.
	common := []string{
		"--net", "--mount", "--pid", "--kill-child", "--mount-proc",
		"sh", "-c", `ip link set lo up && "$@"; exit`, "sh",
	}
	users := [][]string{nil}
	if os.Geteuid() != 0 {
		users = [][]string{{"--map-root-user", "--map-auto"}, {"--map-root-user"}}
	}
	for _, user := range users {
		if exec.Command("unshare", slices.Concat(user, common, []string{"true"})...).Run() == nil {
			return slices.Concat(user, common)
		}
	}
	return nil
}

func runIsolated(unshareArguments []string) error {
	dir, err := os.MkdirTemp("", "worker")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	build := exec.Command("go", "build", "-o", binaryIn(dir), "./cmd/shardline")
	build.Dir = testenv.Root()
	for _, cmd := range []*exec.Cmd{build, exec.Command("unshare", unshareArguments...)} {
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), scratchVariable+"="+dir), os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return nil
}

func binaryIn(scratch string) string { return filepath.Join(scratch, "bin", "shardline") }

// Binary returns the path of the shardline that the workflows run. Containers and pods have it too.
func Binary(t testing.TB) string {
	t.Helper()
	if !installed() {
		testenv.Missing(t, "needs GitHub's runner and parser; run: source .ci/install")
	}
	if scratch() == "" {
		testenv.Missing(t, "needs unshare, ip and the right to make namespaces")
	}
	return binaryIn(scratch())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
