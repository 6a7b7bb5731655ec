package workertest

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// killMarked kills the processes whose environment holds all the marks. /proc shows only what the tests have started.
// All are stopped first, so that none can act on the death of another.
func killMarked(marks ...string) {
	stopped := map[int]bool{}
	for more := true; more; {
		more = false
		for _, pid := range marked(marks) {
			if !stopped[pid] {
				_ = syscall.Kill(pid, syscall.SIGSTOP) // it may have ended
				stopped[pid], more = true, true
			}
		}
	}
	for pid := range stopped {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func marked(marks []string) (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ") // the pattern is well formed
	for _, file := range files {
		text, _ := os.ReadFile(file) // the process may have ended
		variables := strings.Split(string(text), "\x00")
		if !slices.ContainsFunc(marks, func(mark string) bool { return !slices.Contains(variables, mark) }) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}
