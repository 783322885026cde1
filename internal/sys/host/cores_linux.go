package host

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Cores returns the cores to which this process may pin a thread, or nothing
// where threads cannot be pinned.
func Cores() []int {
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return nil
	}
	var cores []int
	for core := 0; len(cores) < allowed.Count(); core++ {
		if allowed.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores
}

// Stir makes the threads that share a core change places about once a
// millisecond, until stop is called. The kernel reconsiders who runs only at its
// tick, which may be 4 ms or more, and when something wakes; so this keeps
// waking. If the system refuses, the threads just change places less often.
func Stir(core int) (stop func()) {
	var stopped atomic.Bool
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var before, only unix.CPUSet
		only.Set(core)
		if unix.SchedGetaffinity(0, &before) != nil || unix.SchedSetaffinity(0, &only) != nil {
			return
		}
		defer unix.SchedSetaffinity(0, &before)
		for !stopped.Load() {
			// A steady beat could fall in step with the host's own.
			pause := unix.NsecToTimespec(int64(700*time.Microsecond + rand.N(500*time.Microsecond)))
			_ = unix.Nanosleep(&pause, nil)
		}
	}()
	return func() {
		stopped.Store(true)
		<-done
	}
}

// Slices reports whether a thread can choose how long it runs at a time, as it can since Linux 6.12.
func Slices() bool {
	attr, err := unix.SchedGetAttr(0, 0)
	return err == nil && attr.Runtime > 0
}
