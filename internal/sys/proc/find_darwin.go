package proc

import (
	"golang.org/x/sys/unix"

	"github.com/tare/tare/internal/sys/procfs"
)

// Find returns the process with an id, if the system tells of it.
func Find(pid int) (procfs.Process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return procfs.Process{}, false
	}
	return procfs.Process{
		PID: pid, Parent: int(info.Eproc.Ppid),
		Name: unix.ByteSliceToString(info.Proc.P_comm[:]), Started: info.Proc.P_starttime.Nano(),
	}, true
}
