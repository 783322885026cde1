package latency

import "time"

// exactLaps is the greatest count for which a [Benchmark] keeps every lap.
const exactLaps = 1 << 20

// batchSize is how many laps a longer Benchmark runs between pauses to file them.
// The lap after a pause may find its caches colder, and under one in ten
// thousand does not reach the highest percentile that a Histogram has.
const batchSize = 1 << 14

// A Benchmark times each turn of a loop:
//
//	bench := latency.NewBenchmark(4096)
//	for bench.Next() {
//		work()
//	}
//	fmt.Println(bench.Histogram(10))
//
// With a count of up to 1,048,576 it keeps every lap, in 8 bytes each. With a
// greater count it takes under 1 MiB, for a [Distribution] of all the laps and an
// even sample of up to 65,536. The loop allocates nothing.
//
// It is for one goroutine. The methods that give results panic until Next has
// returned false or Stop has been called.
type Benchmark struct {
	clock *clock

	// The laps of a batch are only the readings at which they started, less
	// the ticks spent in pauses before them.
	starts  []int64
	started int
	limit   int // Next has more to do than store a reading once started reaches it
	skipped int64

	left     int // laps to finish, with those of this batch
	paused   bool
	pausedAt int64
	done     bool

	laps   []int64       // once done, in ticks
	all    *Distribution // nil if every lap is kept
	sample *sample
}

// NewBenchmark returns a benchmark of count laps. It panics if count is under 1.
// To run for a time and not a count, give math.MaxInt and call Stop.
func NewBenchmark(count int) *Benchmark {
	b := new(Benchmark)
	b.setUp(count, standardClock())
	return b
}

func (b *Benchmark) setUp(count int, c *clock) {
	if count < 1 {
		panic("latency: a benchmark needs a count of at least 1")
	}
	b.clock, b.left, b.limit = c, count, count
	if count > exactLaps {
		b.limit, b.all, b.sample = batchSize, new(Distribution), newSample(sampleSize)
	}
	b.starts = make([]int64, b.limit+1)
	// Touch each page now, or its fault would be the tail of the distribution.
	for i := 0; i < len(b.starts); i += 512 {
		b.starts[i] = 1
	}
	b.starts[b.limit] = 1
}

// Next ends the lap under way, and starts another unless all have been run.
func (b *Benchmark) Next() bool {
	now := b.clock.read() - b.skipped
	if i := b.started; i < b.limit {
		b.starts[i], b.started = now, i+1
		return true
	}
	return b.turn(now)
}

// turn is Next in a pause, at the end of a batch, or when done.
func (b *Benchmark) turn(now int64) bool {
	switch {
	case b.done:
		return false
	case b.paused:
		b.Resume()
		return b.Next()
	}
	b.starts[b.started] = now
	b.file(b.started)
	if b.left == 0 {
		b.done, b.limit = true, 0
		return false
	}
	b.started, b.limit = 0, b.batch()
	return b.Next()
}

func (b *Benchmark) batch() int { return min(b.left, len(b.starts)-1) }

// file turns the first n readings of the batch into laps, and keeps what is kept.
func (b *Benchmark) file(n int) {
	b.left -= n
	laps, ends := b.starts[:n], b.starts[1:n+1]
	for i, end := range ends {
		// The counters of two cores can be a few ticks apart.
		laps[i] = max(end-laps[i], 0)
	}
	b.laps = laps
	if b.all != nil {
		b.record(laps)
		b.sample.add(laps)
		b.laps = b.sample.laps
	}
}

// record adds a batch to the distribution. Short laps, beside which that would
// be dear, take few values: they are counted first, and added once for each.
func (b *Benchmark) record(laps []int64) {
	var short [1024]uint32
	for _, lap := range laps {
		if uint64(lap) < uint64(len(short)) {
			short[lap]++
		} else {
			b.all.Record(b.clock.duration(lap))
		}
	}
	for lap, times := range &short {
		if times > 0 {
			b.all.add(b.clock.duration(int64(lap)), int64(times))
		}
	}
}

// Pause leaves the time until Resume or Next out of the lap under way. Each
// pause adds about [Overhead] to the lap.
func (b *Benchmark) Pause() {
	if now := b.clock.read(); !b.paused && !b.done {
		b.paused, b.pausedAt, b.limit = true, now, 0
	}
}

// Resume ends a pause, if there is one.
func (b *Benchmark) Resume() {
	if b.paused {
		b.paused, b.limit = false, b.batch()
		b.skipped += b.clock.read() - b.pausedAt
	}
}

// Stop ends the benchmark before its count, and drops the lap under way.
func (b *Benchmark) Stop() {
	if !b.done {
		b.file(max(b.started-1, 0))
		b.done, b.paused, b.limit = true, false, 0
	}
}

// ticks returns the laps that were kept.
func (b *Benchmark) ticks() []int64 {
	if !b.done {
		panic("latency: benchmarking incomplete; run until Next returns false, or call Stop")
	}
	return b.laps
}

// Laps returns the laps in order: all of them or, for a count above 1,048,576, a
// sample with one at random from each of many equal stretches.
func (b *Benchmark) Laps() []time.Duration { return convert(b.ticks(), b.clock.duration) }

// Float64s returns what Laps does, in nanoseconds.
func (b *Benchmark) Float64s() []float64 { return floats(b.Laps()) }

// Name returns the empty string. It is there for plots.
func (b *Benchmark) Name() string { return "" }

// Unit returns "ns", the unit of Float64s.
func (b *Benchmark) Unit() string { return "ns" }

// Distribution returns a new distribution of all the laps.
func (b *Benchmark) Distribution() *Distribution {
	d, laps := new(Distribution), b.ticks()
	if b.all != nil {
		d.Merge(b.all)
		return d
	}
	for _, lap := range laps {
		d.Record(b.clock.duration(lap))
	}
	return d
}

// Histogram arranges all the laps in bins that reach at least the 99.9th percentile.
func (b *Benchmark) Histogram(binCount int) *Histogram {
	return b.tally().histogram(defaultOptions(binCount))
}

// HistogramClamp arranges all the laps in bins that reach at least max. A lap
// shorter than min counts as min, in the statistics too.
func (b *Benchmark) HistogramClamp(binCount int, min, max time.Duration) *Histogram {
	return b.tally().clamped(binCount, min, max)
}

func (b *Benchmark) tally() tally {
	if b.all != nil {
		return b.Distribution().tally()
	}
	return tallyOf(b.Float64s())
}

// Warning says if the laps are too short to mean much; see [Distribution.Warning].
func (b *Benchmark) Warning() string { return b.clock.warning(b.Distribution()) }

// benchmark lets BenchmarkTSC embed a Benchmark without exporting a field.
type benchmark = Benchmark

// A BenchmarkTSC is a [Benchmark], with all its methods, that reads [TSC] and
// can give its laps in ticks. Its histograms are in nanoseconds.
type BenchmarkTSC struct{ benchmark }

// NewBenchmarkTSC is like [NewBenchmark].
func NewBenchmarkTSC(count int) *BenchmarkTSC {
	b := new(BenchmarkTSC)
	b.setUp(count, tscClock())
	return b
}

// Counts returns what Laps does, in ticks.
func (b *BenchmarkTSC) Counts() []Count {
	return convert(b.ticks(), func(ticks int64) Count { return Count(ticks) })
}

// Float64s returns what Laps does, in ticks.
func (b *BenchmarkTSC) Float64s() []float64 { return floats(b.ticks()) }

// Unit returns "tsc", the unit of Float64s.
func (b *BenchmarkTSC) Unit() string { return "tsc" }
