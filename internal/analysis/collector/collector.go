// Package collector says what stands out in the work of the garbage collector.
package collector

import (
	"fmt"

	"github.com/tare/tare/internal/result"
)

const (
	// fewestCycles guards against a finding from the cycles that any process has as it starts.
	fewestCycles = 3
	// costlyShare is the part of all processors' time below which tuning could gain little.
	costlyShare = 0.1
)

// Work is what the collector did in one process.
type Work struct {
	Cycles   int
	Forced   int // cycles that the program asked for
	Squeezed int // cycles that had under a quarter of the live heap to allocate in

	CPUShare float64 // of all processors' time; NaN if unknown
	Growing  bool    // the live heap kept rising to the end
	Growth   string  // by so much a second, with its unit
}

// Findings returns at most one finding on why the collector ran so much, and then any on the heap.
func Findings(w Work) (found []result.Diagnostic) {
	add := func(code, message, remedy string) {
		found = append(found, result.Diagnostic{Code: code, Message: message, Remedy: remedy})
	}
	most := func(cycles int) bool { return cycles >= fewestCycles && 2*cycles >= w.Cycles }
	switch {
	case most(w.Squeezed):
		add("squeezed",
			fmt.Sprintf("%d collections had under a quarter of the live heap to allocate in, as happens near GOMEMLIMIT", w.Squeezed),
			"raise GOMEMLIMIT or GOGC, or keep less alive")
	case most(w.Forced):
		add("forced", fmt.Sprintf("%d collections were forced", w.Forced),
			"look for calls of runtime.GC and debug.FreeOSMemory; package testing makes one before each run of a benchmark")
	case w.CPUShare >= costlyShare && w.Cycles >= fewestCycles:
		add("costly", fmt.Sprintf("the collector took %.1f%% of the processors' time", 100*w.CPUShare), costlyRemedy)
	}
	if w.Growing {
		add("growing", fmt.Sprintf("the live heap was still growing at the end, by %s a second", w.Growth),
			"if the program should have settled by then, compare two heap profiles to find what it keeps")
	}
	return found
}

const costlyRemedy = "tare why finds the allocations, and tare gc -tune finds what more memory would buy"

// costlyShareOfUse is higher than costlyShare, since it leaves out the time of idle processors.
const costlyShareOfUse = 0.2

// Costly judges the collector's share of the time that a program used, as a trace gives it.
func Costly(share float64) (d result.Diagnostic, found bool) {
	d = result.Diagnostic{Code: "costly", Message: "the collector takes much of the program's time", Remedy: costlyRemedy}
	return d, share >= costlyShareOfUse
}
