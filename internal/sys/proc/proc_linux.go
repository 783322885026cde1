package proc

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tare/tare/internal/sys/procfs"
)

// AdoptOrphans makes this process the parent of its orphaned descendants.
func AdoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// AwaitOrphans waits until this process has no children, and returns what those that it
// waited for used. Nothing else may be waiting for one.
func AwaitOrphans() (total Usage) {
	for {
		var usage syscall.Rusage
		_, err := syscall.Wait4(-1, nil, 0, &usage)
		if err == syscall.EINTR {
			continue
		}
		if err != nil {
			return total
		}
		total.User += time.Duration(usage.Utime.Nano())
		total.System += time.Duration(usage.Stime.Nano())
		total.Peak = max(total.Peak, uint64(usage.Maxrss)<<10)
	}
}

// dieWithParent has the kernel kill a child whose parent is killed.
func dieWithParent(child *syscall.SysProcAttr) { child.Pdeathsig = syscall.SIGKILL }

// hastenStop signals each thread of a process that is about to be frozen. Otherwise those that run
// would go on until its first thread, which may be asleep, had been given a core. The yield lets
// those that wait for this core stop before another program wants it.
func hastenStop(pid int, threads []int) {
	for _, thread := range threads {
		_ = unix.Tgkill(pid, thread, unix.SIGSTOP)
	}
	_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0)
}

// doze sleeps, perhaps for less than d, and wakes no other thread of tare. Those would take cores from the program.
func doze(d time.Duration) {
	length := unix.NsecToTimespec(int64(d))
	_, _, _ = syscall.RawSyscall(syscall.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&length)), 0, 0)
}

// Shrink makes this process as small as it can be. Linux counts the memory that
// a parent had at the time as part of its child's peak, so tare's own code would
// otherwise be the least that any program could show.
func Shrink() {
	type mapping struct{ start, end uintptr }
	var current mapping
	var readOnlyFile bool
	var clean []mapping // whose pages come back from the file if they are needed again
	for line := range strings.Lines(procfs.Read(procfs.Root(), "proc/self/smaps")) {
		var m mapping
		var permissions string
		if n, _ := fmt.Sscanf(line, "%x-%x %s", &m.start, &m.end, &permissions); n == 3 {
			current = m
			readOnlyFile = !strings.Contains(permissions, "w") && strings.Contains(line, " /")
		} else if copied, ok := strings.CutPrefix(line, "Anonymous:"); ok && readOnlyFile && strings.TrimSpace(copied) == "0 kB" {
			clean = append(clean, current)
		}
	}
	// They go last, since reading the list would bring many back.
	for _, m := range clean {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, m.start, m.end-m.start, syscall.MADV_DONTNEED)
	}
	const forgetPeak = "5"
	_ = os.WriteFile("/proc/self/clear_refs", []byte(forgetPeak), 0)
}
