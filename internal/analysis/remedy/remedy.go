// Package remedy recognises the common ways in which a line of Go is slow, from
// what it calls and how it is written, and says what to do about each.
package remedy

import (
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/result"
)

// A Site is a line of source and what it cost. Each stack holds only the frames
// beneath the line. Any field may be empty.
type Site struct {
	gosource.Statement
	Time, Memory, Waiting []profdiff.Stack
}

// A concern is a cost that a rule can explain.
type concern int

const (
	time concern = 1 << iota
	memory
	waiting
)

// A rule recognises one pattern.
type rule struct {
	// The code of the advice names the pattern. Its message is what the line does, as a predicate: "grows a slice".
	advice   result.Diagnostic
	concerns concern

	beneath []string // prefixes of the functions that give it away
	unless  []string // and of those that clear a stack of it
	called  string   // a function that gives it away only if the line itself calls it

	// written recognises it from the source alone. The runtime leaves its own
	// frames out of heap profiles, so there may be nothing else to go by.
	written func(gosource.Statement) bool

	only func(gosource.Statement) bool // if not nil, a condition on the source
}

// explains reports whether r accounts for enough of the stacks' cost.
func (r rule) explains(stacks []profdiff.Stack) bool {
	return enough(stacks, func(s profdiff.Stack) bool {
		calls := r.called != "" && len(s.Frames) > 0 && strings.HasPrefix(s.Frames[len(s.Frames)-1].Function, r.called)
		return (calls || s.Has(r.beneath...)) && !s.Has(r.unless...)
	})
}

// enough reports whether the stacks that count have enough of the cost of all.
func enough(stacks []profdiff.Stack, counts func(profdiff.Stack) bool) bool {
	const leastPart = 0.3 // of a line's cost, which a pattern must explain
	var part, total float64
	for _, s := range stacks {
		total += s.Value
		if counts(s) {
			part += s.Value
		}
	}
	return total > 0 && part/total >= leastPart
}

// first returns the advice of the first rule on a concern that fits.
func (s Site) first(c concern, fits func(rule) bool) (result.Diagnostic, bool) {
	for _, r := range rules() {
		if r.concerns&c != 0 && (r.only == nil || r.only(s.Statement)) && fits(r) {
			return r.advice, true
		}
	}
	return result.Diagnostic{}, false
}

// ForTime explains the CPU time of a line.
func (s Site) ForTime() (result.Diagnostic, bool) {
	return s.first(time, func(r rule) bool { return r.explains(s.Time) })
}

// ForWaiting explains why a line waited, or kept others waiting.
func (s Site) ForWaiting() (result.Diagnostic, bool) {
	return s.first(waiting, func(r rule) bool { return r.explains(s.Waiting) })
}

// ForMemory explains what a line allocated.
func (s Site) ForMemory() (result.Diagnostic, bool) {
	allocating := slices.DeleteFunc(slices.Clone(s.Time), func(s profdiff.Stack) bool { return !Allocates(s) })
	direct := enough(s.Memory, func(s profdiff.Stack) bool { return len(s.Frames) == 0 })
	sampled := func(r rule) bool { return r.explains(s.Memory) || direct && r.explains(allocating) }
	if advice, ok := s.first(memory, sampled); ok {
		return advice, true
	}
	return s.first(memory, func(r rule) bool { return direct && r.written != nil && r.written(s.Statement) })
}

// Allocates reports whether a stack of a CPU profile is busy getting memory, or
// filling what it just got.
func Allocates(s profdiff.Stack) bool {
	return s.Has(slices.Concat(sliceGrowth(), mapGrowth(), conversions(), []string{
		"runtime.malloc", "runtime.newobject", "runtime.newarray", "runtime.makeslice", "runtime.makemap", "runtime.convT", "runtime.concat",
	})...)
}

// Synchronises reports whether a stack of a CPU profile is busy waiting for
// another goroutine, or waking one.
func Synchronises(s profdiff.Stack) bool {
	return s.Has(slices.Concat(locks(), channels(), []string{"time.Sleep", "runtime.gopark", "runtime.goready"})...)
}

// Collects reports whether a stack of a CPU profile is the garbage collector's.
func Collects(s profdiff.Stack) bool {
	return s.Has("runtime.gcBgMarkWorker", "runtime.gcAssistAlloc", "runtime.gcStart", "runtime.gcDrain", "runtime.gcMark",
		"runtime.bgsweep", "runtime.bgscavenge", "runtime.wbBufFlush", "runtime._GC", "runtime.GC", "runtime/debug.FreeOSMemory")
}
