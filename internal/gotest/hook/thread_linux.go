//go:build ignore

package testing

import (
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

// A tareThread is the thread that a benchmark's goroutine is locked to.
type tareThread struct {
	id        int
	schedstat int // an open file
	restore   []func()
}

// tareLockThread locks the calling goroutine to its thread. Unless core is
// negative it pins that thread, and no other: the collector and the runtime's
// monitor stay free, as under go test. A slice above zero asks the kernel to let
// the thread run only that long at a time. If the thread cannot be watched or
// pinned, the result is nil and its clocks stay at zero.
func tareLockThread(core int, slice time.Duration) *tareThread {
	tareSpareThreads()
	if slice > 0 {
		tareTouchHeap()
	}
	runtime.LockOSThread()
	t := &tareThread{id: syscall.Gettid(), restore: []func(){runtime.UnlockOSThread}}
	var err error
	if t.schedstat, err = syscall.Open("/proc/thread-self/schedstat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0); err == nil {
		t.restore = append(t.restore, func() { syscall.Close(t.schedstat) })
	}
	if err != nil || core >= 0 && !t.pin(core) {
		t.unlock()
		return nil
	}
	if slice > 0 {
		t.shortenSlice(slice)
	}
	return t
}

func (t *tareThread) unlock() {
	if t == nil {
		return
	}
	for i := len(t.restore) - 1; i >= 0; i-- {
		t.restore[i]()
	}
}

// tareSpareThreads leaves the runtime some idle threads. It would otherwise
// make them on finding ours locked, and their memory would count as the benchmark's.
var tareSpareThreads = sync.OnceFunc(func() {
	var locked, done sync.WaitGroup
	count := min(runtime.GOMAXPROCS(0), 8) + 3
	locked.Add(count)
	done.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			defer done.Done()
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		}()
	}
	done.Wait()
})

// tareTouchHeap faults in the pages of a small heap before a benchmark that
// collects needs them, as the first cycles of a long run would have.
var tareTouchHeap = sync.OnceFunc(func() {
	garbage := make([]byte, 6<<20)
	for i := 0; i < len(garbage); i += 4096 {
		garbage[i] = 1
	}
	runtime.KeepAlive(garbage)
})

func (t *tareThread) pin(core int) bool {
	type mask [128]uint64
	affinity := func(call uintptr, m *mask) bool {
		_, _, errno := syscall.RawSyscall(call, 0, unsafe.Sizeof(*m), uintptr(unsafe.Pointer(m)))
		return errno == 0
	}
	var before, only mask
	only[core/64] = 1 << (core % 64)
	if !affinity(syscall.SYS_SCHED_GETAFFINITY, &before) || !affinity(syscall.SYS_SCHED_SETAFFINITY, &only) {
		return false
	}
	t.restore = append(t.restore, func() { affinity(syscall.SYS_SCHED_SETAFFINITY, &before) })
	return true
}

// shortenSlice has an effect since Linux 6.12.
func (t *tareThread) shortenSlice(slice time.Duration) {
	// Package syscall lacks sched_setattr. sched_getattr is the next number.
	set, ok := map[string]uintptr{"amd64": 314, "arm64": 274}[runtime.GOARCH]
	var before struct {
		_       [24]byte
		runtime uint64
		_       [16]byte
	}
	if !ok {
		return
	}
	if _, _, errno := syscall.RawSyscall6(set+1, 0, uintptr(unsafe.Pointer(&before)), unsafe.Sizeof(before), 0, 0, 0); errno != 0 {
		return
	}
	short := before
	short.runtime = uint64(slice)
	syscall.RawSyscall(set, 0, uintptr(unsafe.Pointer(&short)), 0)
	t.restore = append(t.restore, func() { syscall.RawSyscall(set, 0, uintptr(unsafe.Pointer(&before)), 0) })
}

// clocks allocates nothing, and works from any goroutine.
func (t *tareThread) clocks() tareClocks {
	read := func(clock int) time.Duration {
		var now syscall.Timespec
		syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, uintptr(clock), uintptr(unsafe.Pointer(&now)), 0)
		return time.Duration(now.Nano())
	}
	// The kernel's clock ids, as pthread_getcpuclockid forms them.
	const processClock, threadClockBits = 2, 6
	c := tareClocks{thread: read(^t.id<<3 | threadClockBits), process: read(processClock)}

	// The second number in schedstat is the nanoseconds spent waiting for a core.
	var text [96]byte
	size, _ := syscall.Pread(t.schedstat, text[:], 0)
	for i, field := 0, 1; i < size && field <= 2; i++ {
		if text[i] == ' ' {
			field++
		} else if field == 2 {
			c.queued = c.queued*10 + time.Duration(text[i]-'0')
		}
	}
	return c
}
