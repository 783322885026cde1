//go:build ignore

package testing

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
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
