package latency

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// monotonic is the performance counter. The clock of package time moves only
// with the timer interrupt, every half millisecond at best.
type monotonic struct{ query uintptr }

func newMonotonic() (m monotonic, nanosPerTick float64) {
	kernel := windows.NewLazySystemDLL("kernel32.dll")
	perSecond := query(kernel.NewProc("QueryPerformanceFrequency").Addr())
	return monotonic{kernel.NewProc("QueryPerformanceCounter").Addr()}, 1e9 / float64(perSecond)
}

func (m *monotonic) read() int64 { return query(m.query) }

// query calls one of the two functions, neither of which can fail.
func query(function uintptr) (value int64) {
	syscall.SyscallN(function, uintptr(unsafe.Pointer(&value)))
	return value
}
