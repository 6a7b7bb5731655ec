package workertest

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// stopDocker ends the daemon, if a test has started it.
var stopDocker = func() {}

// needDocker skips the test where the machine refuses a daemon, also under .ci/run.
func needDocker(t testing.TB) {
	t.Helper()
	if err := startDocker(); err != nil {
		t.Skipf("needs a Docker daemon of its own: %v", err)
	}
}

// startDocker starts the one daemon that all tests share.
var startDocker = sync.OnceValue(func() error {
	unpacked := tools("..", "docker", "usr")
	path := "PATH=" + filepath.Join(unpacked, "bin") + ":" + filepath.Join(unpacked, "sbin") + ":" + os.Getenv("PATH")
	// The client is copied to where a runner that is not root can run it, beside the script that wraps it.
	place := exec.Command("sh", "-ec", `mkdir -p "$1"; cp "$(command -v docker)" "$1/client"; cp "$2" "$1"`,
		"sh", built("docker", "bin"), source("scripts", "docker"))
	daemon := exec.Command("unshare", "--mount", "--cgroup",
		"bash", source("scripts", "dockerd.sh"), built("docker"), built("image"), fmt.Sprint(runnerUser))
	var problems strings.Builder
	place.Env, daemon.Env, daemon.Stderr = []string{path}, []string{path}, &problems

	_, placeErr := output(place)
	in, inErr := daemon.StdinPipe()
	out, outErr := daemon.StdoutPipe()
	if err := errors.Join(placeErr, inErr, outErr); err != nil {
		return err
	}
	if err := daemon.Start(); err != nil {
		return err
	}
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		return fmt.Errorf("%w: %s", daemon.Wait(), &problems)
	}
	stopDocker = func() { _, _ = in.Close(), daemon.Wait() }
	return nil
})
