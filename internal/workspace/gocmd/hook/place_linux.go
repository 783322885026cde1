//go:build ignore

package testing

import (
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

// tareCores is a set of cores, as the kernel's calls for affinity take it.
type tareCores [128]uint64

// read makes the set that on which a thread may run.
func (c *tareCores) read(thread int) bool { return c.call(syscall.SYS_SCHED_GETAFFINITY, thread) }

// apply keeps a thread to the set.
func (c *tareCores) apply(thread int) bool { return c.call(syscall.SYS_SCHED_SETAFFINITY, thread) }

func (c *tareCores) call(number uintptr, thread int) bool {
	_, _, errno := syscall.RawSyscall(number, uintptr(thread), unsafe.Sizeof(*c), uintptr(unsafe.Pointer(c)))
	return errno == 0
}

// pin keeps the thread to a core. If it collects, the process's other threads keep off that core.
// The kernel would otherwise leave the collector there in some processes and not in others, which
// changes how long the thread runs during a collection, and so its time by several percent.
func (t *tareThread) pin(core int, collects bool) bool {
	var before, only tareCores
	only[core/64] = 1 << (core % 64)
	if !before.read(t.id) || !only.apply(t.id) {
		return false
	}
	t.restore = append(t.restore, func() { before.apply(t.id) })
	if collects {
		others := before
		others[core/64] &^= only[core/64]
		tareMoveThreads(&before, &others)
		t.restore = append(t.restore, func() { tareMoveThreads(&others, &before) })
	}
	return true
}

// tareMoveThreads gives the threads that have one set of cores another, unless that is empty.
func tareMoveThreads(from, to *tareCores) {
	for _, thread := range tareThreads() {
		var now tareCores
		if now.read(thread) && now == *from {
			to.apply(thread)
		}
	}
}

// tareThreads returns the ids of the process's threads, the oldest first.
func tareThreads() (ids []int) {
	fd, err := syscall.Open("/proc/self/task", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	var entries [4096]byte
	for {
		size, _ := syscall.ReadDirent(fd, entries[:])
		if size <= 0 {
			return ids
		}
		_, _, names := syscall.ParseDirent(entries[:size], -1, nil)
		for _, name := range names {
			id, _ := strconv.Atoi(name)
			ids = append(ids, id)
		}
	}
}

// tareHurryThreads gives every thread the shortest slice. When one of the
// collector's wakes, it then takes a core from a benchmark at once, as it would
// have found a free one under go test. New threads inherit that.
var tareHurryThreads = sync.OnceFunc(func() {
	for _, thread := range tareThreads() {
		tareSetSlice(thread, 100*time.Microsecond)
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
