package workertest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/shardline/shardline/internal/testenv"
)

// toolsVariable names the folder where .ci/install has put the runner, Node and the npm packages. The tests run only
// where that script has set it, since they take longer than the ten minutes that a plain "go test" allows.
const toolsVariable = "SHARDLINE_TEST_WORKER"

func tools(parts ...string) string {
	return filepath.Join(os.Getenv(toolsVariable), filepath.Join(parts...))
}

func installed() bool { return os.Getenv(toolsVariable) != "" }

func source(parts ...string) string {
	return filepath.Join(testenv.Root(), "internal", "action", "workertest", filepath.Join(parts...))
}

// built returns a path in what setUp makes.
func built(parts ...string) string { return filepath.Join(scratch(), filepath.Join(parts...)) }

// setUp makes what all tests share, and starts the parser.
var setUp = sync.OnceValues(func() (*parser, error) {
	if _, err := output(exec.Command("bash", source("scripts", "build.sh"), tools(), scratch())); err != nil {
		return nil, err
	}
	return startParser()
})

// output runs a command. Its error holds what the command wrote to standard error.
func output(cmd *exec.Cmd) (string, error) {
	var problems strings.Builder
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &problems)
	}
	return string(out), nil
}
