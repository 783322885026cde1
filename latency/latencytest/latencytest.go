// Package latencytest adds the percentiles of each iteration's time to the
// results of a Go benchmark:
//
//	BenchmarkGet-8   1842716   651.0 ns/op   598.2 ns/p50   702.9 ns/p90   1893 ns/p99   9410 ns/p99.9
//
// Use [NewLoop] with b.Loop, [NewBenchmark] in place of a loop to b.N, and
// [RunParallel] in place of b.RunParallel. None adds to B/op or allocs/op. Each
// adds one reading of the clock, [latency.Overhead], to every iteration.
//
// A percentile is reported once a lap can lie beyond it: p90 needs 10 laps, p99
// needs 100 and p99.9 needs 1,000. benchstat and tare read them all.
//
// The package has the API of github.com/loov/hrtime/hrtesting, so an import
// under that name is enough to switch. As there, the build tag nohrtime turns
// the timing of laps off.
package latencytest

import (
	"math"
	"testing"
	"time"

	"github.com/tare/tare/latency"
)

// laps is what the forms that run in one goroutine share.
type laps struct {
	b     *testing.B
	timer *latency.Benchmark
}

// StopTimer stops the benchmark's timer, and leaves the time until StartTimer
// out of the lap. b.StopTimer alone would leave it in.
func (l *laps) StopTimer() {
	l.timer.Pause()
	l.b.StopTimer()
}

// StartTimer starts the benchmark's timer again, and the lap with it.
func (l *laps) StartTimer() {
	l.b.StartTimer()
	l.timer.Resume()
}

// Report stops the benchmark's timer and adds the percentiles to its result.
// Call it after the loop, or defer it.
func (l *laps) Report() {
	l.b.Helper()
	l.finish()
	report(l.b, l.timer.Distribution(), l.timer.Laps())
}

func (l *laps) next() {
	if timed {
		l.timer.Next()
	}
}

func (l *laps) finish() {
	l.b.StopTimer()
	l.timer.Stop()
}

// Name returns the name of the benchmark.
func (l *laps) Name() string { return l.b.Name() }

// Unit returns "ns", the unit of Float64s.
func (l *laps) Unit() string { return "ns" }

// Float64s returns the laps in order, for a plot: all of them up to 65,536, and
// beyond that an even sample. Call it after the loop.
func (l *laps) Float64s() []float64 {
	l.finish()
	return l.timer.Float64s()
}

// Distribution returns a new distribution of all the laps, in nanoseconds. Call it
// after the loop.
func (l *laps) Distribution() *latency.Distribution {
	l.finish()
	return l.timer.Distribution()
}

// unbounded is the count of every latency.Benchmark here. It keeps their memory
// small whatever b.N is, where megabytes of laps would make collections rarer
// than they are without this package.
const unbounded = math.MaxInt

// A Loop times the iterations of b.Loop:
//
//	loop := latencytest.NewLoop(b)
//	defer loop.Report()
//	for b.Loop() {
//		loop.Lap()
//		work()
//	}
//
// The condition stays b.Loop() because only then does the compiler keep work
// whose result is unused.
type Loop struct{ laps }

// NewLoop returns a Loop. Call it before the first call of b.Loop.
func NewLoop(b *testing.B) *Loop { return &Loop{laps{b, latency.NewBenchmark(unbounded)}} }

// Lap ends one lap and starts the next. Call it once in each iteration. The last
// iteration has no lap, since b.Loop does slow work of its own before it returns.
func (l *Loop) Lap() { l.next() }

// A Benchmark runs b.N iterations and times each:
//
//	bench := latencytest.NewBenchmark(b)
//	defer bench.Report()
//	for bench.Next() {
//		work()
//	}
type Benchmark struct {
	laps
	left int
}

// NewBenchmark returns a Benchmark, and stops b's timer until the first Next.
func NewBenchmark(b *testing.B) *Benchmark {
	b.StopTimer()
	return &Benchmark{laps{b, latency.NewBenchmark(unbounded)}, b.N}
}

// Next ends the lap under way, and starts another unless b.N have been run. It
// starts the timer for a lap, and stops it after the last.
func (bench *Benchmark) Next() bool {
	if bench.left == 0 {
		bench.next()
		bench.finish()
		return false
	}
	bench.left--
	bench.b.StartTimer()
	bench.next()
	return true
}

// benchmark lets BenchmarkTSC embed a Benchmark without exporting a field.
type benchmark = Benchmark

// A BenchmarkTSC is a [Benchmark], with all its methods, whose Float64s are in
// ticks of the processor's counter. Its percentiles are in nanoseconds.
type BenchmarkTSC struct{ benchmark }

// NewBenchmarkTSC is like [NewBenchmark].
func NewBenchmarkTSC(b *testing.B) *BenchmarkTSC { return &BenchmarkTSC{*NewBenchmark(b)} }

// Unit returns "tsc", the unit of Float64s.
func (bench *BenchmarkTSC) Unit() string { return "tsc" }

// Float64s is like [Benchmark.Float64s], in ticks.
func (bench *BenchmarkTSC) Float64s() []float64 {
	const many = latency.Count(time.Second)
	perNano := float64(many) / float64(many.ApproxDuration())
	laps := bench.benchmark.Float64s()
	for i := range laps {
		laps[i] = math.Round(laps[i] * perNano)
	}
	return laps
}
