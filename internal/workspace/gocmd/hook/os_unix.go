//go:build ignore

package testing

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// tareKeepPrivate keeps a pipe from the programs that a benchmark starts.
func tareKeepPrivate(fd uintptr) { syscall.CloseOnExec(int(fd)) }

// tareProcessTime returns the CPU time of all threads. It allocates nothing.
func tareProcessTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// tareForgetPeak makes the peak of resident memory start afresh, on Linux.
func tareForgetPeak() {
	if file, err := os.OpenFile("/proc/self/clear_refs", os.O_WRONLY, 0); err == nil {
		file.WriteString("5")
		file.Close()
	}
}

// tarePeakMemory returns the most resident bytes so far.
func tarePeakMemory() (peak uint64) {
	// On Linux, getrusage gives at least what the parent process had.
	status, _ := os.ReadFile("/proc/self/status")
	if _, rest, ok := bytes.Cut(status, []byte("VmHWM:")); ok {
		fmt.Sscan(string(rest), &peak)
		return peak << 10
	}
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	if runtime.GOOS == "darwin" {
		return uint64(usage.Maxrss)
	}
	return uint64(usage.Maxrss) << 10
}

// tareHeld appends an event for each address that the process uses and, on
// Linux, each file that it has open. That covers what C code and system calls opened.
func tareHeld(events []byte) []byte {
	tareEachOpen(func(fd int, stat syscall.Stat_t) {
		if slices.Contains(tareInherited, fd) {
			return
		}
		switch stat.Mode & syscall.S_IFMT {
		case syscall.S_IFSOCK:
			events = tareAddress(events, fd)
		case syscall.S_IFREG:
			// The link has the permissions with which the file was opened.
			link := fmt.Sprint("/proc/self/fd/", fd)
			path, err := os.Readlink(link)
			if err != nil || stat.Nlink == 0 || syscall.Lstat(link, &stat) != nil {
				return
			}
			if stat.Mode&syscall.S_IWUSR != 0 {
				events = tareUse(events, "write", path)
			} else {
				events = tareUse(events, "read", path)
			}
		}
	})
	// Reading a file can count as a write to the disk, which records the time of that.
	if toDisk, size := tareWritten(); toDisk && size > 0 {
		events = tareUse(events, "disk", "")
	}
	return events
}

// tareInherited is the descriptors that came from whatever started tare, such as a shell's
// log or lock, and those of the counters. Those that Go opens are closed on exec.
var tareInherited []int

func tareNoteInherited() {
	tareEachOpen(func(fd int, _ syscall.Stat_t) {
		flags, _, _ := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_GETFD, 0)
		if flags&syscall.FD_CLOEXEC == 0 {
			tareInherited = append(tareInherited, fd)
		}
	})
}

func tareEachOpen(visit func(fd int, stat syscall.Stat_t)) {
	// The kernel hands out the lowest free descriptor, so few gaps are longer.
	const longestGap = 32
	for fd, gap := 0, 0; gap < longestGap; fd++ {
		var stat syscall.Stat_t
		if syscall.Fstat(fd, &stat) != nil {
			gap++
			continue
		}
		gap = 0
		visit(fd, stat)
	}
}

// tareAddress appends an event for where a socket is connected to, or else listens at.
// A server that both sides use may hold the data of either.
func tareAddress(events []byte, socket int) []byte {
	address, err := syscall.Getpeername(socket)
	if err != nil {
		address, _ = syscall.Getsockname(socket)
	}
	switch a := address.(type) {
	case *syscall.SockaddrInet4:
		return tareUse(events, "port", fmt.Sprint(a.Port))
	case *syscall.SockaddrInet6:
		return tareUse(events, "port", fmt.Sprint(a.Port))
	case *syscall.SockaddrUnix:
		return tareUse(events, "socket", a.Name)
	}
	return events
}
