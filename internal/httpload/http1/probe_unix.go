//go:build unix

package http1

import (
	"net"
	"syscall"
)

// Supported says whether a Conn can tell that a server has closed it while it lay
// idle. Without that, it would fail requests that net/http does not.
const Supported = true

// hasSpoken reports, without waiting, whether the server has closed an idle
// connection or sent something on it.
func hasSpoken(socket net.Conn) (spoken bool) {
	file, ok := socket.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := file.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			var one [1]byte
			_, err := syscall.Read(int(fd), one[:])
			spoken = err != syscall.EAGAIN
		})
	}
	return spoken || err != nil
}
