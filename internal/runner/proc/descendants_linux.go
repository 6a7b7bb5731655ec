package proc

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable names this very binary, even if its file has since been replaced or removed.
func executable() (string, error) { return "/proc/self/exe", nil }

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// descendants yields the descendants of a supervisor. The newest come first, and each as soon as it is known,
// to catch one that keeps forking and exiting.
func descendants(supervisor int) iter.Seq[descendant] {
	return func(yield func(descendant) bool) {
		known := map[int]*descendant{supervisor: nil, 0: nil} // nil: no descendant
		var find func(pid int) *descendant
		find = func(pid int) *descendant {
			if m, ok := known[pid]; ok {
				return m
			}
			known[pid] = nil
			m, parent, session, err := readStat(pid)
			if err == nil && (session == supervisor || parent == supervisor || find(parent) != nil) {
				known[pid] = &m
			}
			return known[pid]
		}
		for _, pid := range slices.Backward(processIDs()) {
			if m := find(pid); m != nil && !yield(*m) {
				return
			}
		}
	}
}

// processIDs lists the machine's processes in the kernel's order, which is ascending.
func processIDs() []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1) // a partial list is better than none
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// readStat reads "pid (name) state parent group session ...", where the name may hold any character.
func readStat(pid int) (m descendant, parent, session int, err error) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	_, stat, _ = bytes.Cut(stat, []byte("("))
	end := bytes.LastIndexByte(stat, ')')
	if err != nil || end < 0 {
		return descendant{}, 0, 0, os.ErrProcessDone
	}
	var state string
	_, err = fmt.Sscan(string(stat[end+1:]), &state, &parent, &m.group, &session)
	m.pid, m.name, m.zombie = pid, string(stat[:end]), state == "Z"
	return m, parent, session, err
}
