//go:build ignore

package ld

import (
	"os"
	"syscall"
	"unsafe"
)

// tareAwaitOrder returns when tare asks for a layout. If tare allows, it returns
// in a copy of the process, and the original lives on for the next one: two thirds
// of a link is reading the packages, which is the same for every layout.
//
// Go does not support a fork without an exec, since the copy lacks the runtime's
// other threads. It needs none here. There is one processor and no collection,
// an internal link runs no other program, and the raw calls below never wake
// the scheduler, so that no other thread can hold its lock.
func tareAwaitOrder(ctxt *Link) {
	if os.Getenv("TARE_FORK") == "" || ctxt.IsExternal() {
		tareAwaitOne()
		return
	}
	var word byte
	for tareRaw(syscall.SYS_READ, 0, unsafe.Pointer(&word), 1) == 1 {
		copied := tareRaw(syscall.SYS_CLONE, uintptr(syscall.SIGCHLD), nil, 0)
		if copied == 0 {
			// A file that the original holds open for writing could not be run.
			os.Remove(*flagOutfile)
			if err := ctxt.Out.Close(); err != nil || ctxt.Out.Open(*flagOutfile) != nil {
				Exitf("cannot create %s", *flagOutfile)
			}
			return
		}
		var status syscall.WaitStatus
		if copied < 0 || tareRaw(syscall.SYS_WAIT4, uintptr(copied), unsafe.Pointer(&status), 0) < 0 || status != 0 {
			Exit(2)
		}
		tareRaw(syscall.SYS_WRITE, 1, unsafe.Pointer(&word), 1)
	}
	Exit(2)
}

// tareRaw makes a system call without telling the scheduler. It returns -1 for an error.
func tareRaw(call, first uintptr, data unsafe.Pointer, third uintptr) int {
	for {
		result, _, errno := syscall.RawSyscall6(call, first, uintptr(data), third, 0, 0, 0)
		if errno != syscall.EINTR {
			return int(result)
		}
	}
}
