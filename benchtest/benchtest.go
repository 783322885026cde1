// Package benchtest lets one body serve as a benchmark and as a test, so that
// a benchmark cannot go on timing code that has stopped working.
//
//	func TestDecode(t *testing.T)      { benchtest.Run(t, decode) }
//	func BenchmarkDecode(b *testing.B) { benchtest.Run(b, decode) }
//
//	func decode(b *benchtest.B) {
//		var v Value
//		for b.Loop() {
//			v = Decode(input)
//		}
//		if v != want {
//			b.Errorf("got %v, want %v", v, want)
//		}
//	}
//
// [File] generates a large input once, and [MaxAllocs] bounds what a function
// allocates. Both work in any test or benchmark.
package benchtest

import "testing"

// Run calls body once, in tb, which must be a [*testing.T], a [*testing.B] or a [*B].
//
// It fails tb if body neither runs [B.Loop] to its end nor calls [B.Run], as
// its benchmark would then measure nothing that it meant to.
func Run(tb testing.TB, body func(b *B)) {
	tb.Helper()
	b := &B{TB: tb}
	switch tb := tb.(type) {
	case *testing.B:
		b.bench = tb
	case *testing.T:
	case *B:
		body(tb)
		return
	default:
		tb.Fatalf("benchtest.Run needs a *testing.T or a *testing.B, and was given a %T", tb)
	}
	body(b)
	switch {
	case tb.Failed():
	case b.state == looping:
		tb.Error("benchtest: the body left its loop before b.Loop returned false")
	case b.state == notStarted && !b.parent:
		tb.Error("benchtest: the body has no loop; put the work to measure inside for b.Loop() { ... }")
	}
}

// A B is the test or benchmark that a body runs in. Its methods are those of
// [testing.B], and those that concern timing do nothing in a test.
type B struct {
	testing.TB
	bench  *testing.B // nil in a test
	state  state
	parent bool
}

// A state is how far the loop has got.
type state int

const (
	notStarted state = iota
	looping
	finished
)

// Loop reports whether to do the work again: once in a test, and in a benchmark
// as [testing.B.Loop] does, with only the loop being timed. A body has one loop.
//
// The compiler keeps unused results alive only in a loop on testing.B itself.
// So check the result, or pass it to [runtime.KeepAlive]. Each turn also costs a
// function call, which shows in work of a few nanoseconds.
func (b *B) Loop() bool {
	if b.state == looping && b.bench != nil && b.bench.Loop() {
		return true
	}
	return b.startOrEnd()
}

// startOrEnd is the first call of Loop, or the last.
func (b *B) startOrEnd() bool {
	switch b.state {
	case notStarted:
		b.state = looping
		return b.bench == nil || b.bench.Loop()
	case finished:
		b.Fatal("benchtest: the body has a second loop; give each its own b.Run")
	}
	b.state = finished
	return false
}

// Run runs body as a subtest or a sub-benchmark, and reports whether it succeeded.
func (b *B) Run(name string, body func(b *B)) bool {
	b.Helper()
	b.parent = true
	if b.bench != nil {
		return b.bench.Run(name, func(b *testing.B) { b.Helper(); Run(b, body) })
	}
	return b.TB.(*testing.T).Run(name, func(t *testing.T) { t.Helper(); Run(t, body) })
}

// Benchmarking reports whether the body is being measured. It lets a test
// choose a smaller input, or make a check that is too slow for the loop.
func (b *B) Benchmarking() bool { return b.bench != nil }

// StopTimer is [testing.B.StopTimer].
func (b *B) StopTimer() {
	if b.bench != nil {
		b.bench.StopTimer()
	}
}

// StartTimer is [testing.B.StartTimer].
func (b *B) StartTimer() {
	if b.bench != nil {
		b.bench.StartTimer()
	}
}

// SetBytes is [testing.B.SetBytes].
func (b *B) SetBytes(n int64) {
	if b.bench != nil {
		b.bench.SetBytes(n)
	}
}

// ReportAllocs is [testing.B.ReportAllocs].
func (b *B) ReportAllocs() {
	if b.bench != nil {
		b.bench.ReportAllocs()
	}
}

// ReportMetric is [testing.B.ReportMetric].
func (b *B) ReportMetric(n float64, unit string) {
	if b.bench != nil {
		b.bench.ReportMetric(n, unit)
	}
}

// N returns how many times the loop ran, once it has ended.
func (b *B) N() int {
	if b.bench != nil {
		return b.bench.N
	}
	return 1
}
