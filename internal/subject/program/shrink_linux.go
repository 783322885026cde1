package program

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// shrink makes this process as small as it can be. Linux counts the memory that
// a parent had at the time as part of its child's peak, so tare's own code would
// otherwise be the least that any program could show.
func shrink() {
	maps, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	var readOnlyFile bool
	for line := range strings.Lines(string(maps)) {
		var permissions string
		var from, to uintptr
		if n, _ := fmt.Sscanf(line, "%x-%x %s", &from, &to, &permissions); n == 3 {
			start, end = from, to
			readOnlyFile = !strings.Contains(permissions, "w") && strings.Contains(line, " /")
		} else if copied, ok := strings.CutPrefix(line, "Anonymous:"); ok && readOnlyFile && strings.TrimSpace(copied) == "0 kB" {
			// These pages come back from the file if they are needed again.
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_DONTNEED)
		}
	}
	const forgetPeak = "5"
	_ = os.WriteFile("/proc/self/clear_refs", []byte(forgetPeak), 0)
}

// ownPeak returns the most resident bytes that this process has had since it shrank.
func ownPeak() (peak uint64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &peak)
	return peak << 10
}
