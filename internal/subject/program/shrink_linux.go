package program

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/tare/tare/internal/sys/procfs"
)

// shrink makes this process as small as it can be. Linux counts the memory that
// a parent had at the time as part of its child's peak, so tare's own code would
// otherwise be the least that any program could show.
func shrink() {
	type mapping struct{ start, end uintptr }
	var current mapping
	var readOnlyFile bool
	var clean []mapping // whose pages come back from the file if they are needed again
	for line := range strings.Lines(procfs.Read(procfs.Root(), "proc/self/smaps")) {
		var m mapping
		var permissions string
		if n, _ := fmt.Sscanf(line, "%x-%x %s", &m.start, &m.end, &permissions); n == 3 {
			current = m
			readOnlyFile = !strings.Contains(permissions, "w") && strings.Contains(line, " /")
		} else if copied, ok := strings.CutPrefix(line, "Anonymous:"); ok && readOnlyFile && strings.TrimSpace(copied) == "0 kB" {
			clean = append(clean, current)
		}
	}
	// They go last, since reading the list would bring many back.
	for _, m := range clean {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, m.start, m.end-m.start, syscall.MADV_DONTNEED)
	}
	const forgetPeak = "5"
	_ = os.WriteFile("/proc/self/clear_refs", []byte(forgetPeak), 0)
}
