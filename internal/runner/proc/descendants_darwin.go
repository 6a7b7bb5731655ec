package proc

import (
	"iter"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

func executable() (string, error) { return os.Executable() }

// adoptOrphans does nothing: macOS has no way to, so a process that starts its own session escapes.
func adoptOrphans() error { return nil }

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// descendants yields the other processes of a supervisor's session.
func descendants(supervisor int) iter.Seq[descendant] {
	const zombie = 5 // SZOMB in sys/proc.h
	var found []descendant
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without the list nothing can be done
	for _, p := range all {
		pid := int(p.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && session == supervisor && pid != supervisor && pid != 0 {
			name := unix.ByteSliceToString(p.Proc.P_comm[:])
			found = append(found, descendant{pid, int(p.Eproc.Pgid), name, p.Proc.P_stat == zombie})
		}
	}
	return slices.Values(found)
}
