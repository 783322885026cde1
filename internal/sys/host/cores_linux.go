package host

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tare/tare/internal/sys/procfs"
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

// Preempt makes the threads that share a core change places about once a
// millisecond, until stop is called. The kernel reconsiders who runs only at its
// tick, which may be 4 ms or more, and when something wakes; so this keeps
// waking, and holds one of tare's GOMAXPROCS meanwhile. If the system refuses, the
// threads just change places less often.
func Preempt(core int) (stop func()) {
	var stopped atomic.Bool
	done := make(chan struct{})
	go func() {
		defer close(done)
		release, ok := lockThread(core)
		defer release()
		defer hurry()()
		for ok && !stopped.Load() {
			// A steady beat could fall in step with the host's own.
			pause := unix.NsecToTimespec(int64(700*time.Microsecond + rand.N(500*time.Microsecond)))
			// A sleep that the Go scheduler knew of would keep its monitor waking ten times as often as this does.
			_, _, _ = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&pause)), 0, 0)
		}
	}()
	return func() {
		stopped.Store(true)
		<-done
	}
}

// hurry gives the calling thread the shortest slice, so that on waking it gets its core at once.
// That has an effect where Slices is true.
func hurry() (restore func()) {
	const shortest = 100 * time.Microsecond
	before, err := unix.SchedGetAttr(0, 0)
	if err != nil {
		return func() {}
	}
	after := *before
	after.Runtime = uint64(shortest)
	_ = unix.SchedSetAttr(0, &after, 0)
	return func() { _ = unix.SchedSetAttr(0, before, 0) }
}

// Occupy keeps the calling goroutine on a core until release is called, if the system allows.
func Occupy(core int) (release func()) {
	release, _ = lockThread(core)
	return release
}

// Slices reports whether a thread can choose how long it runs at a time, as it can since Linux 6.12.
func Slices() bool {
	attr, err := unix.SchedGetAttr(0, 0)
	return err == nil && attr.Runtime > 0
}

// Watch calls work on a thread of its own, which it pins to core unless that is
// negative. It returns how long the thread ran, and how long it waited for a
// core. Both are zero if the system refuses any of that.
func Watch(core int, work func()) (running, queued time.Duration) {
	release, pinned := lockThread(core)
	defer release()
	ran, waited, ok := threadClocks()
	work()
	running, queued, okAfter := threadClocks()
	if !pinned || !ok || !okAfter {
		return 0, 0
	}
	return running - ran, queued - waited
}

// lockThread locks the goroutine to its thread until release, and pins that to core unless
// it is negative. It reports false if the system refuses.
func lockThread(core int) (release func(), ok bool) {
	runtime.LockOSThread()
	var before, only unix.CPUSet
	if core < 0 || unix.SchedGetaffinity(0, &before) != nil {
		return runtime.UnlockOSThread, core < 0
	}
	only.Set(core)
	return func() {
		_ = unix.SchedSetaffinity(0, &before)
		runtime.UnlockOSThread()
	}, unix.SchedSetaffinity(0, &only) == nil
}

func threadClocks() (running, queued time.Duration, ok bool) {
	queued, ok = procfs.Queued(procfs.Root())
	var now unix.Timespec
	ok = ok && unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) == nil
	return time.Duration(now.Nano()), queued, ok
}
