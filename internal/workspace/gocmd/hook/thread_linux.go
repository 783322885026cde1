//go:build ignore

package testing

import (
	"fmt"
	"os"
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

// tareLockThread locks the calling goroutine to its thread. Unless the core is
// negative it pins that thread, and no other: the collector and the runtime's
// monitor have the other cores, as under go test. The kernel is asked to let the thread run
// for the slice at a time, or as usual if that is zero. If the thread cannot be watched or
// pinned, the result is nil and its clocks stay at zero.
func tareLockThread(r tareRequest) *tareThread {
	if !tareHasSpares {
		tareSpareThreads()
	}
	if r.collects {
		tareHurryThreads()
	}
	runtime.LockOSThread()
	t := &tareThread{id: syscall.Gettid(), restore: []func(){runtime.UnlockOSThread}}
	var err error
	t.schedstat, err = syscall.Open("/proc/thread-self/schedstat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err == nil {
		t.restore = append(t.restore, func() { syscall.Close(t.schedstat) })
	}
	if err != nil || r.core >= 0 && !t.pin(r.core, r.collects) {
		t.unlock()
		return nil
	}
	if r.core >= 0 {
		t.restore = append(t.restore, tareSetSlice(t.id, r.slice))
	}
	if r.nice > 0 {
		t.lowerPriority(r.nice)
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
	t.restore = nil
}

// lowerPriority cannot be undone without privilege, so the thread stays locked,
// and ends with its goroutine.
func (t *tareThread) lowerPriority(steps int) {
	// The kernel answers with 20 minus the nice value.
	now, err := syscall.Getpriority(syscall.PRIO_PROCESS, t.id)
	if err == nil && syscall.Setpriority(syscall.PRIO_PROCESS, t.id, 20-now+steps) == nil {
		runtime.LockOSThread()
		tareHasSpares = false
	}
}

var tareHasSpares bool

// tareSpareThreads leaves the runtime some idle threads. It would otherwise
// make them on finding ours locked, and their memory would count as the benchmark's.
func tareSpareThreads() {
	tareHasSpares = true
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
}

// resident returns the bytes of data that the process has in memory. Of files, it
// counts only what is too much to be code.
func (t *tareThread) resident() int {
	if t == nil {
		return 0
	}
	const code = 16 << 20
	var size, all, files int
	fmt.Sscan(tareReadFile("/proc/self/statm"), &size, &all, &files)
	return all*os.Getpagesize() - min(files*os.Getpagesize(), code)
}

// tareReadFile reads a short file without package os, which would report that as a use.
func tareReadFile(path string) string {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(fd)
	var text [512]byte
	size, _ := syscall.Read(fd, text[:])
	return string(text[:max(size, 0)])
}

// running allocates nothing, and works from any goroutine, as does queued.
func (t *tareThread) running() time.Duration {
	// The kernel's id for the thread's clock, as pthread_getcpuclockid forms it.
	const threadClockBits = 6
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, uintptr(^t.id<<3|threadClockBits), uintptr(unsafe.Pointer(&now)), 0)
	return time.Duration(now.Nano())
}

func (t *tareThread) queued() (queued time.Duration) {
	// The second number in schedstat is the nanoseconds spent waiting for a core.
	var text [96]byte
	size, _ := syscall.Pread(t.schedstat, text[:], 0)
	for i, field := 0, 1; i < size && field <= 2; i++ {
		if text[i] == ' ' {
			field++
		} else if field == 2 {
			queued = queued*10 + time.Duration(text[i]-'0')
		}
	}
	return queued
}
