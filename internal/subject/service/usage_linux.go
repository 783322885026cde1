package service

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tare/tare/internal/sys/proc"
)

// ownUsage is that of the program itself, with the time of children that it waited for.
func (p *local) ownUsage() (u Usage) {
	if p.pid == 0 {
		for _, other := range proc.All(os.DirFS("/")) {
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
	u.CPU = time.Duration(t.Nano())
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid))
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 14 {
		user, _ := strconv.Atoi(fields[13])
		system, _ := strconv.Atoi(fields[14])
		u.CPU += time.Duration(user+system) * proc.Tick
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	size := func(name string) (kiB uint64) {
		_, rest, _ := strings.Cut(string(status), "\n"+name+":")
		_, _ = fmt.Sscan(rest, &kiB)
		return kiB << 10
	}
	u.Resident, u.Peak = size("VmRSS"), size("VmHWM")
	return u
}
