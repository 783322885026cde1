//go:build ignore

package testing

import (
	"fmt"
	"os"
	"syscall"
)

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
