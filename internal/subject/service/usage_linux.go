package service

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/tare/tare/internal/sys/procfs"
)

// ownUsage is that of the program itself, with the time of children that it waited for.
func (p *Process) ownUsage() (u Usage) {
	if p.pid == 0 {
		for _, other := range procfs.All(procfs.Root()) {
			// Any later child of the reaper is an orphan that it adopted.
			if other.Parent == p.reaper && (p.pid == 0 || other.PID < p.pid) {
				p.pid = other.PID
			}
		}
	}
	// This is the clock of clock_getcpuclockid(3), which counts nanoseconds.
	var t unix.Timespec
	if p.pid == 0 || unix.ClockGettime(int32(^p.pid<<3|2), &t) != nil {
		return u
	}
	stat, _ := procfs.Stat(procfs.Root(), p.pid)
	u.CPU = time.Duration(t.Nano()) + stat.ChildCPU
	u.Resident, u.Peak = procfs.Memory(procfs.Root(), p.pid)
	return u
}
