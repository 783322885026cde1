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
	"flag"
	"math"
	"os"
	"strconv"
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

// report adds the metrics of all the laps, some or all of which are in kept.
func report(b *testing.B, all *latency.Distribution, kept []time.Duration) {
	b.Helper()
	if all.Count() == 0 {
		return
	}
	c := newCurve(all, kept, latency.NowPrecision())
	add := func(q float64, unit string) {
		if c.supports(q) {
			b.ReportMetric(c.quantile(q), unit)
		}
	}
	// These are hrtesting's units, so results from before a switch still compare.
	add(0.5, "ns/p50")
	add(0.9, "ns/p90")
	add(0.99, "ns/p99")
	add(0.999, "ns/p99.9")

	// tare asks for the whole curve, to draw it, and takes it out of the results.
	if os.Getenv("TARE_QUANTILES") == "1" {
		for _, q := range [...]float64{
			0, 0.01, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85,
			0.9, 0.92, 0.94, 0.95, 0.96, 0.97, 0.975, 0.98, 0.985, 0.99, 0.993, 0.995, 0.997, 0.998,
			0.999, 0.9993, 0.9995, 0.9997, 0.9998, 0.9999, 0.99995, 0.99999, 1,
		} {
			add(q, "tare-quantile-"+strconv.FormatFloat(q, 'g', -1, 64))
		}
	}
	if warning := all.Warning(); warning != "" && isLastRun(b) {
		b.Log("latencytest: " + warning)
	}
}

// isLastRun tells the run whose result is printed from those that only find
// b.N, each of which would repeat a warning.
func isLastRun(b *testing.B) bool {
	benchtime := flag.Lookup("test.benchtime")
	if benchtime == nil {
		return false
	}
	if goal, err := time.ParseDuration(benchtime.Value.String()); err == nil {
		return b.Elapsed() >= goal
	}
	return benchtime.Value.String() == strconv.Itoa(b.N)+"x"
}
