package odd

import (
	"os"
	"strconv"
	"syscall"
	"testing"
	"unsafe"
)

// BenchmarkCallsCores reports how many of the process's threads may run on the core ODD_CORE, and how many may not.
func BenchmarkCallsCores(b *testing.B) {
	core, _ := strconv.Atoi(os.Getenv("ODD_CORE"))
	threads, _ := os.ReadDir("/proc/self/task")
	var may int
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		var cores [128]uint64
		syscall.RawSyscall(syscall.SYS_SCHED_GETAFFINITY, uintptr(id), unsafe.Sizeof(cores), uintptr(unsafe.Pointer(&cores)))
		may += int(cores[core/64] >> (core % 64) & 1)
	}
	b.ReportMetric(float64(may), "may")
	b.ReportMetric(float64(len(threads)-may), "barred")
}
