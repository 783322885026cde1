package benchtest

import (
	"runtime/debug"
	"testing"
	"time"
)

// MaxAllocs fails a test if f allocates more than limit times a call, on
// average. Unlike [testing.AllocsPerRun] it does not round down, so a limit of
// zero catches a function that allocates on every tenth call. It warms f up,
// and calls it a few hundred times at most; fewer if it is slow.
//
// Allocations are counted for the whole process, so it cannot be used while
// parallel tests run. With the race detector or a sanitizer, which change what
// allocates, it calls f once and checks nothing.
//
// In a benchmark it does nothing at all. That has its own count, and must still
// run against older code that allocates more.
func MaxAllocs(tb testing.TB, limit int, f func()) {
	tb.Helper()
	if benchmarking(tb) {
		return
	}
	start := time.Now()
	f()
	if flag := instrumented(); flag != "" {
		tb.Logf("benchtest: allocations are not checked with %s", flag)
		return
	}
	calls := int(min(max(100*time.Millisecond/max(time.Since(start), 1), 1), 100))
	// The runtime's own allocations only ever add, so the least count is the truest.
	var least float64
	for try := range 3 {
		total := testing.AllocsPerRun(1, func() {
			for range calls {
				f()
			}
		})
		if try == 0 || total < least {
			least = total
		}
		if least <= float64(limit)*float64(calls) {
			return
		}
	}
	tb.Errorf("%.6g allocations a call, want at most %d", least/float64(calls), limit)
}

func benchmarking(tb testing.TB) bool {
	if b, ok := tb.(*B); ok {
		tb = b.TB
	}
	_, ok := tb.(*testing.B)
	return ok
}

// instrumented returns the build flag that makes counts differ from production's, if any.
func instrumented() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if (s.Key == "-race" || s.Key == "-msan" || s.Key == "-asan") && s.Value == "true" {
				return s.Key
			}
		}
	}
	return ""
}
