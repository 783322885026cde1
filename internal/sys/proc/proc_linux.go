package proc

import (
	"slices"
	"syscall"
	"time"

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

// longestStop bounds the wait for a thread that does not stop, such as one that may not be signalled.
const longestStop = time.Second

// awaitStop waits until no thread of a frozen process runs, and returns about when that began.
// A thread that sleeps in the kernel stops before it runs any more of the program.
func awaitStop(pid int) time.Time {
	running := func(thread procfs.Process) bool { return thread.Running }
	for start := time.Now(); ; {
		// A sleep would be too long, and would count as time in which the process ran.
		_, _, _ = syscall.Syscall(syscall.SYS_SCHED_YIELD, 0, 0, 0)
		now := time.Now()
		if !slices.ContainsFunc(procfs.Threads(procfs.Root(), pid), running) || now.Sub(start) > longestStop {
			return now
		}
	}
}
