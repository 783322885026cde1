package prof

import (
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
)

// This file finds out whether the program handles a signal. Package os/signal does
// not say, and raising the signal again is no way to ask: many programs take a
// second one as the order to exit at once. But two steps of os/signal show in the
// runtime's own profiles:
//
//   - When a signal gains its first handler or loses its last, the caller waits for
//     a thread of the runtime, which the block profile records.
//   - The first signal.Stop of a process allocates a list that later ones reuse,
//     which the memory profile records.
//
// Where a step does not show, as the first never does on Windows, the answer is
// handlerUnknown or handlerPresent, and the program lives on.

// A handlerState is what is known of the program's own handler for a signal.
type handlerState int

const (
	handlerAbsent handlerState = iota
	handlerPresent
	// handlerUnknown is that there is none now, but the program has removed one. It
	// may have done so on getting this signal, as programs do before they shut down.
	handlerUnknown
)

// stopped is whether this package has called signal.Stop, after which the memory
// profile no longer tells whether the program has.
var stopped atomic.Bool

// unregister stops the delivery of signals to caught.
func unregister(caught chan os.Signal) {
	stopped.Store(true)
	signal.Stop(caught)
}

// withdraw stops the delivery of sig to caught, and reports who else wants it. It
// leaves the rate of the block profile at blockRate, since the runtime does not
// tell what that was.
func withdraw(caught chan os.Signal, sig os.Signal, blockRate int) handlerState {
	first := !stopped.Load()
	unregisterSampled(caught)
	if signal.Ignored(sig) {
		return handlerPresent
	}
	before := waitsForRuntime()
	runtime.SetBlockProfileRate(1)
	toggle(sig)
	runtime.SetBlockProfileRate(blockRate)
	switch {
	case runtime.GOOS == "windows":
		return handlerUnknown
	case waitsForRuntime() == before:
		return handlerPresent
	case first && !unregisterAllocated():
		return handlerUnknown
	}
	return handlerAbsent
}

// unregisterSampled is unregister, with every allocation recorded.
func unregisterSampled(caught chan os.Signal) {
	rate := runtime.MemProfileRate
	runtime.MemProfileRate = 1
	unregister(caught)
	runtime.MemProfileRate = rate
}

// unregisterAllocated reports whether unregisterSampled was the first to call signal.Stop.
func unregisterAllocated() bool {
	runtime.GC() // publishes the samples
	all := func(into []runtime.MemProfileRecord) (int, bool) { return runtime.MemProfile(into, true) }
	return slices.ContainsFunc(records(all), func(r runtime.MemProfileRecord) bool {
		stack := functions(r.Stack())
		return slices.Contains(stack, nameOf(unregisterSampled)) && slices.Contains(stack, "runtime.growslice")
	})
}

// toggle adds a handler for sig and removes it.
func toggle(sig os.Signal) {
	// times guards against the runtime's thread answering before the caller waits.
	const times = 10
	c := make(chan os.Signal, 1)
	for range times {
		signal.Notify(c, sig)
		unregister(c)
	}
}

// waitsForRuntime returns how often toggle was seen to add a signal's first handler.
func waitsForRuntime() (count int64) {
	for _, r := range records(runtime.BlockProfile) {
		stack := functions(r.Stack())
		if slices.Contains(stack, nameOf(toggle)) && slices.Contains(stack, "runtime.sigenable") {
			count += r.Count
		}
	}
	return count
}

// records returns the whole of one of the runtime's profiles.
func records[R any](read func([]R) (int, bool)) []R {
	var all []R
	for {
		n, ok := read(all)
		if ok {
			return all[:n]
		}
		all = make([]R, 2*n)
	}
}

func functions(stack []uintptr) (names []string) {
	frames := runtime.CallersFrames(stack)
	for more := len(stack) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		names = append(names, frame.Function)
	}
	return names
}

func nameOf(function any) string {
	return runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name()
}
