package latency

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"
)

// A Stopwatch times laps that may overlap. A lap may start in one goroutine and
// stop in another, and every method is safe for concurrent use. It takes 16 bytes
// a lap.
//
// Results hold the laps that have stopped so far, in the order in which they
// started. Call Wait first to have them all.
type Stopwatch struct {
	clock   *clock
	laps    []stopwatchLap
	started atomic.Int64
	stopped atomic.Int64
	done    chan struct{}
}

// A stopwatchLap holds two readings of the clock, each zero until it is taken.
type stopwatchLap struct{ start, finish atomic.Int64 }

// A Span is the values of [Now] at the ends of a lap.
type Span struct{ Start, Finish time.Duration }

// Duration returns the length of the lap.
func (s Span) Duration() time.Duration { return s.Finish - s.Start }

// NewStopwatch returns a stopwatch for count laps. It panics if count is under 1
// or does not fit an int32.
func NewStopwatch(count int) *Stopwatch {
	s := new(Stopwatch)
	s.setUp(count, standardClock())
	return s
}

func (s *Stopwatch) setUp(count int, c *clock) {
	if count < 1 || count > math.MaxInt32 {
		panic("latency: a stopwatch needs a count from 1 to math.MaxInt32")
	}
	s.clock, s.laps, s.done = c, make([]stopwatchLap, count), make(chan struct{})
	// Touch each page now, or its fault would fall within a lap.
	for i := 0; i < count; i += 256 {
		s.laps[i].start.Store(0)
	}
	s.laps[count-1].finish.Store(0)
}

// Start starts a lap and returns its number, or -1 if all have been started.
func (s *Stopwatch) Start() int32 {
	lap := s.started.Add(1) - 1
	if lap >= int64(len(s.laps)) {
		return -1
	}
	s.laps[lap].start.Store(max(s.clock.read(), 1))
	return int32(lap)
}

// Stop ends a lap. It does nothing if the lap has already stopped, or if the
// number is -1 or any other that Start has not returned.
func (s *Stopwatch) Stop(lap int32) {
	now := s.clock.read()
	if lap < 0 || int(lap) >= len(s.laps) {
		return
	}
	l := &s.laps[lap]
	// The counters of two cores can be a few ticks apart.
	if start := l.start.Load(); start != 0 && l.finish.CompareAndSwap(0, max(now, start)) {
		if s.stopped.Add(1) == int64(len(s.laps)) {
			close(s.done)
		}
	}
}

// Wait returns once every lap has started and stopped. If one might not, use
// WaitContext.
func (s *Stopwatch) Wait() { <-s.done }

// WaitContext is like Wait, but gives up when ctx ends. Its error then counts
// the missing laps, and wraps that of ctx. The other laps can still be read.
func (s *Stopwatch) WaitContext(ctx context.Context) error {
	select {
	case <-s.done:
	case <-ctx.Done():
	}
	count, stopped := int64(len(s.laps)), s.stopped.Load()
	if stopped == count {
		return nil
	}
	started := min(s.started.Load(), count)
	return fmt.Errorf("latency: of %d laps, %d did not start and %d did not stop: %w", count, count-started, started-stopped, ctx.Err())
}

// finished returns what f makes of the readings of each lap that has stopped.
func finished[T any](s *Stopwatch, f func(start, finish int64) T) []T {
	results := make([]T, 0, s.stopped.Load())
	for i := range s.laps {
		if finish := s.laps[i].finish.Load(); finish != 0 {
			results = append(results, f(s.laps[i].start.Load(), finish))
		}
	}
	return results
}

// Spans returns when each lap started and finished.
func (s *Stopwatch) Spans() []Span {
	return finished(s, func(start, finish int64) Span {
		at := s.clock.instant(start)
		return Span{at, at + s.clock.duration(finish-start)}
	})
}

// Durations returns the length of each lap.
func (s *Stopwatch) Durations() []time.Duration {
	return finished(s, func(start, finish int64) time.Duration { return s.clock.duration(finish - start) })
}

// Float64s returns what Durations does, in nanoseconds.
func (s *Stopwatch) Float64s() []float64 { return floats(s.Durations()) }

// Name returns the empty string. It is there for plots.
func (s *Stopwatch) Name() string { return "" }

// Unit returns "ns", the unit of Float64s.
func (s *Stopwatch) Unit() string { return "ns" }

// Distribution returns a new distribution of the laps.
func (s *Stopwatch) Distribution() *Distribution {
	d := new(Distribution)
	for _, lap := range s.Durations() {
		d.Record(lap)
	}
	return d
}

// Histogram is like [Benchmark.Histogram].
func (s *Stopwatch) Histogram(binCount int) *Histogram {
	return tallyOf(s.Float64s()).histogram(defaultOptions(binCount))
}

// HistogramClamp is like [Benchmark.HistogramClamp].
func (s *Stopwatch) HistogramClamp(binCount int, min, max time.Duration) *Histogram {
	return tallyOf(s.Float64s()).clamped(binCount, min, max)
}

// Warning says if the laps are too short to mean much; see [Distribution.Warning].
func (s *Stopwatch) Warning() string { return s.clock.warning(s.Distribution()) }

// stopwatch lets StopwatchTSC embed a Stopwatch without exporting a field.
type stopwatch = Stopwatch

// A StopwatchTSC is a [Stopwatch], with all its methods, that reads [TSC] and
// gives its spans in ticks. Its histograms are in nanoseconds.
type StopwatchTSC struct{ stopwatch }

// A SpanTSC is the values of [TSC] at the ends of a lap.
type SpanTSC struct{ Start, Finish Count }

// Count returns the length of the lap in ticks.
func (s SpanTSC) Count() Count { return s.Finish - s.Start }

// ApproxDuration returns the length of the lap.
func (s SpanTSC) ApproxDuration() time.Duration { return s.Count().ApproxDuration() }

// NewStopwatchTSC is like [NewStopwatch].
func NewStopwatchTSC(count int) *StopwatchTSC {
	s := new(StopwatchTSC)
	s.setUp(count, tscClock())
	return s
}

// Spans returns when each lap started and finished.
func (s *StopwatchTSC) Spans() []SpanTSC {
	return finished(&s.stopwatch, func(start, finish int64) SpanTSC { return SpanTSC{Count(start), Count(finish)} })
}

// ApproxDurations returns the length of each lap.
func (s *StopwatchTSC) ApproxDurations() []time.Duration { return s.Durations() }

// Float64s returns the length of each lap in ticks.
func (s *StopwatchTSC) Float64s() []float64 {
	return finished(&s.stopwatch, func(start, finish int64) float64 { return float64(finish - start) })
}

// Unit returns "tsc", the unit of Float64s.
func (s *StopwatchTSC) Unit() string { return "tsc" }
