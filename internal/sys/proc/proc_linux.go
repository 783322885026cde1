package proc

import (
	"fmt"
	"os"
	"slices"
	"strings"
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
