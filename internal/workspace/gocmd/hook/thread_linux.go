//go:build ignore

package testing

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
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
// monitor stay free, as under go test. The kernel is asked to let the thread run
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
	if err != nil || r.core >= 0 && !t.pin(r.core) {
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

// tareHurryThreads gives every thread the shortest slice. When one of the
// collector's wakes, it then takes a core from a benchmark at once, as it would
// have found a free one under go test. New threads inherit that.
var tareHurryThreads = sync.OnceFunc(func() {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		if id, err := strconv.Atoi(thread.Name()); err == nil {
			tareSetSlice(id, 100*time.Microsecond)
		}
	}
})

// tareSetSlice has an effect since Linux 6.12.
func tareSetSlice(thread int, slice time.Duration) (restore func()) {
	// Package syscall lacks sched_setattr. sched_getattr is the next number.
	set, ok := map[string]uintptr{"amd64": 314, "arm64": 274}[runtime.GOARCH]
	var before struct {
		_       [24]byte
		runtime uint64
		_       [16]byte
	}
	if !ok {
		return func() {}
	}
	if _, _, errno := syscall.RawSyscall6(set+1, uintptr(thread), uintptr(unsafe.Pointer(&before)), unsafe.Sizeof(before), 0, 0, 0); errno != 0 {
		return func() {}
	}
	after := before
	after.runtime = uint64(slice)
	syscall.RawSyscall(set, uintptr(thread), uintptr(unsafe.Pointer(&after)), 0)
	return func() { syscall.RawSyscall(set, uintptr(thread), uintptr(unsafe.Pointer(&before)), 0) }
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

// wrote reports whether the process has written to a disk, or has written more than
// a few lines besides its events: a file in memory looks like a pipe here.
func (t *tareThread) wrote() bool {
	if t == nil {
		return false
	}
	const fewLines = 4096
	toDisk, size := tareWritten()
	return toDisk || size > fewLines
}

// tareWritten reports whether the process has written to a disk, and how many bytes it
// has written anywhere, besides its events and the runtime's own.
func tareWritten() (toDisk bool, size int) {
	// The runtime wakes its poller by writing so many bytes.
	const wakeUp = 8
	all, calls, disk := tareReadIO()
	size, calls = all-tare.sent, calls-tare.sends
	if size == calls*wakeUp {
		size = 0
	}
	return disk > tareLaunchBytes, size
}

// tareLaunchBytes went to a disk before the process had written anything. The kernel
// records when a new binary is first run, and charges that to the process.
var tareLaunchBytes = func() int {
	if all, _, disk := tareReadIO(); all == 0 {
		return disk
	}
	return 0
}()

// tareKeepAccessTime keeps the kernel from recording that a file was read, which would pass for a write.
func tareKeepAccessTime(file *os.File) {
	syscall.Syscall(syscall.SYS_FCNTL, file.Fd(), syscall.F_SETFL, syscall.O_NOATIME)
}

// tareReadIO returns the bytes that the process has written anywhere, in how many calls, and the bytes that go to a disk.
func tareReadIO() (all, calls, disk int) {
	var other int
	fmt.Sscanf(tareReadFile("/proc/self/io"), "rchar: %d\nwchar: %d\nsyscr: %d\nsyscw: %d\nread_bytes: %d\nwrite_bytes: %d",
		&other, &all, &other, &calls, &other, &disk)
	return all, calls, disk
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
