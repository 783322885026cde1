//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// inherited returns a duplicate of a descriptor for writing to target that this
// process was started with, or nil.
func inherited(target fs.FileInfo) *os.File {
	for _, fd := range descriptors() {
		// Go opens its own files with FD_CLOEXEC.
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if err != nil || flags&unix.FD_CLOEXEC != 0 {
			continue
		}
		status, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		if err != nil || status&unix.O_ACCMODE == unix.O_RDONLY {
			continue
		}
		duplicate, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			continue
		}
		file := os.NewFile(uintptr(duplicate), target.Name())
		if info, err := file.Stat(); err == nil && os.SameFile(info, target) {
			return file
		}
		file.Close()
	}
	return nil
}

// descriptors returns standard output and error, and any others that the system lists.
func descriptors() []int {
	all := []int{unix.Stdout, unix.Stderr}
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > unix.Stderr {
			all = append(all, fd)
		}
	}
	return all
}
