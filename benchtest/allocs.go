package benchtest

import (
	"fmt"
	"os"
	"runtime/debug"
	"testing"
	"time"
)

const (
	// batch is the fewest calls that are counted, however slow they are, so that one
	// allocation in ten calls is always seen.
	batch = 10
	// mostCalls is how many are counted if there is time.
	mostCalls = 100
	// patience ends a count early, so that a slow function does not take minutes.
	patience = 2 * time.Second
	// tries guards against the runtime's own allocations. They only ever add, so the
	// least count is the truest.
	tries = 3
)

// MaxAllocs fails a test if f allocates more than limit times a call, on
// average. Unlike [testing.AllocsPerRun] it does not round down, so a limit of
// zero catches a function that allocates on every tenth call. It warms f up, and
// then counts over 100 calls; over fewer, but at least 10, if those take seconds.
//
// Allocations are counted for the whole process, so it cannot be used while
// parallel tests run. The race detector and the sanitizers add allocations of their
// own. With them a count over the limit proves nothing, and the test runs to its end
// and is reported as skipped.
//
// In a benchmark it does nothing at all. That has its own count, and must still
// run against older code that allocates more.
func MaxAllocs(tb testing.TB, limit int, f func()) {
	tb.Helper()
	if benchmarking(tb) {
		return
	}
	least := allocsPerCall(f, patience)
	for try := 1; try < tries && least > float64(limit); try++ {
		least = min(least, allocsPerCall(f, patience))
	}
	if least <= float64(limit) {
		return
	}
	message := fmt.Sprintf("%.6g allocations a call, want at most %d", least, limit)
	flag := instrumented()
	if flag == "" {
		tb.Errorf("%s", message)
		return
	}
	skipAtEnd(tb, fmt.Sprintf("%s, but %s adds some, so that is not checked; run the test without it", message, flag))
}

// skipAtEnd lets a test make its other checks, and then keeps it from passing.
func skipAtEnd(tb testing.TB, message string) {
	// Only go test -v shows a skip.
	fmt.Fprintf(os.Stderr, "benchtest: %s: %s\n", tb.Name(), message)
	tb.Cleanup(func() {
		if !tb.Failed() {
			tb.Skip("benchtest: " + message)
		}
	})
}

// allocsPerCall returns the mean allocations of f once it is warm. It begins no
// further batch of calls after limit.
func allocsPerCall(f func(), limit time.Duration) float64 {
	var calls int
	// AllocsPerRun calls this twice, and counts the second time.
	total := testing.AllocsPerRun(1, func() {
		start := time.Now()
		for calls = 0; calls == 0 || calls < mostCalls && time.Since(start) < limit; calls += batch {
			for range batch {
				f()
			}
		}
	})
	return total / float64(calls)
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
