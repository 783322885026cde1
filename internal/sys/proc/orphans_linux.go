package proc

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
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

// DescendantsCPU returns the CPU time of this process's living descendants.
func DescendantsCPU() time.Duration {
	children := make(map[int][]Process)
	for _, p := range All(os.DirFS("/")) {
		children[p.Parent] = append(children[p.Parent], p)
	}
	var total time.Duration
	for queue := children[os.Getpid()]; len(queue) > 0; queue = append(queue[1:], children[queue[0].PID]...) {
		total += queue[0].CPU + queue[0].ChildCPU
	}
	return total
}
