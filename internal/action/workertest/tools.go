package workertest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/shardline/shardline/internal/testenv"
)

// tools returns the folder where .ci/install puts the runner, Node and the npm packages.
func tools(parts ...string) string {
	cache, _ := os.UserCacheDir() // without one, nothing is found
	root := cmp.Or(os.Getenv("SHARDLINE_CI_TOOLS"), filepath.Join(cache, "shardline-ci"))
	return filepath.Join(root, "worker", filepath.Join(parts...))
}

func installed() bool {
	_, err := os.Stat(tools(".packages"))
	return err == nil
}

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
