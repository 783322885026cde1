package host

import (
	"fmt"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// Watch calls work on a thread of its own, which it pins to core unless that is
// negative. It returns how long the thread ran, and how long it waited for a
// core. Both are zero if the system refuses any of that.
func Watch(core int, work func()) (running, queued time.Duration) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var err error
	if core >= 0 {
		var before, only unix.CPUSet
		only.Set(core)
		if err = unix.SchedGetaffinity(0, &before); err == nil {
			defer unix.SchedSetaffinity(0, &before)
			err = unix.SchedSetaffinity(0, &only)
		}
	}
	ran, waited, ok := threadClocks()
	work()
	running, queued, okAfter := threadClocks()
	if err != nil || !ok || !okAfter {
		return 0, 0
	}
	return running - ran, queued - waited
}

func threadClocks() (running, queued time.Duration, ok bool) {
	stat, _ := os.ReadFile("/proc/thread-self/schedstat")
	_, err := fmt.Sscan(string(stat), new(int64), &queued)
	var now unix.Timespec
	ok = err == nil && unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) == nil
	return time.Duration(now.Nano()), queued, ok
}
