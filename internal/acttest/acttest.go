// Package acttest runs the real action.yml, and the workflows that init writes, under nektos/act: on the demo, against
// the stand-in GitHub, in a network namespace that has nothing but loopback.
//
//	p := acttest.NewProject(t, nil)
//	pull := p.OpenPull(acttest.Files{"tinyllm/text.py": "..."}, "run-ci")
//	run := p.StartPull("pr", pull.Number)
//	run.Want(t, map[string]string{"plan": "success", "pr verdict": "success"})
//
// The package that holds such tests must call [Main].
package acttest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/testenv"
)

// binaryVariable is set, to the binary under test, only within the namespace.
const binaryVariable = "SHARDLINE_ACT_BINARY"

// Main is a package's TestMain. It builds shardline, and starts the tests again in a namespace of their own.
// Where there can be none, the tests that need act are missing their means.
func Main(m *testing.M) {
	namespace := []string{"--net", "--map-root-user", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
	if _, err := exec.LookPath("act"); err != nil || os.Getenv(binaryVariable) != "" || exec.Command("unshare", append(namespace, "true")...).Run() != nil {
		os.Exit(m.Run())
	}
	err := runIsolated(append(namespace, os.Args...))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(max(exit.ExitCode(), 1))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runIsolated(unshareArgs []string) error {
	dir, err := os.MkdirTemp("", "shardline-act")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "shardline")
	for _, cmd := range []*exec.Cmd{
		exec.Command("go", "build", "-o", binary, filepath.Join(testenv.Root(), "cmd", "shardline")),
		exec.Command("unshare", unshareArgs...),
	} {
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), binaryVariable+"="+binary), os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return nil
}

// Binary returns the path of the shardline that the workflows run.
func Binary(t testing.TB) string {
	t.Helper()
	testenv.Program(t, "act")
	if os.Getenv(binaryVariable) == "" {
		testenv.Missing(t, "needs unshare, ip and the right to make a network namespace")
	}
	return os.Getenv(binaryVariable)
}

// standIns maps the actions that the workflows use to folders that stand in for them.
func standIns(t testing.TB) map[string]string {
	t.Helper()
	testenv.Program(t, "node")
	cache, _ := os.UserCacheDir()
	folders := map[string]string{"actions/checkout": filepath.Join(testenv.Root(), "internal/acttest/standins/checkout")}
	for _, name := range []string{"upload-artifact", "download-artifact"} {
		folders["actions/"+name] = filepath.Join(cache, "shardline-standins", name)
		if _, err := os.Stat(folders["actions/"+name]); err != nil {
			testenv.Missing(t, "needs the stand-ins that internal/acttest/standins/build.sh makes")
		}
	}
	return folders
}

// searchPath puts the interpreter behind python3 first, since a version manager's shim takes longer than most tests.
func searchPath(t testing.TB) string {
	t.Helper()
	python, err := exec.Command(testenv.Program(t, "python3"), "-c", "import sys; print(sys.executable)").Output()
	must(t, err)
	return filepath.Dir(strings.TrimSpace(string(python))) + ":" + os.Getenv("PATH")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
