package latency

import (
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func total(laps []time.Duration) (sum time.Duration) {
	for _, lap := range laps {
		sum += lap
	}
	return sum
}

func TestBenchmarkRunsItsCount(t *testing.T) {
	system, _ := newClocks(false, false)
	for _, c := range []*clock{system, tscClock()} {
		for _, count := range []int{1, 2, 1000, exactLaps, exactLaps + 1} {
			var b Benchmark
			b.setUp(count, c)
			turns, start := 0, c.read()
			for b.Next() {
				turns++
			}
			elapsed := c.duration(c.read() - start)
			d, kept := b.Distribution(), len(b.Laps())
			if turns != count || b.Next() || d.Count() != int64(count) || (d.Mean()-1)*time.Duration(count) > elapsed {
				t.Errorf("count %d: %d turns, and %d laps of %v in %v", count, turns, d.Count(), d.Mean(), elapsed)
			}
			if count <= exactLaps && kept != count || count > exactLaps && (kept < sampleSize/2 || kept > sampleSize) {
				t.Errorf("count %d: %d laps are kept", count, kept)
			}
		}
	}
}

// On laps of known length. They are filed as Next would file them.
func TestTailBeyondTheExactCount(t *testing.T) {
	const count = 3*exactLaps + 72
	var b Benchmark
	b.setUp(count, &clock{nanos: 10})
	for lap := 0; b.left > 0; {
		n := b.batch()
		b.starts[0] = 0
		for i := range n {
			ticks := int64(1000)
			lap++
			if lap%50 == 0 {
				ticks = 500_000
			}
			b.starts[i+1] = b.starts[i] + ticks
		}
		b.file(n)
	}
	b.done = true

	h := b.Histogram(10)
	if h.Minimum != 1e4 || h.Maximum != 5e6 || h.Average != 109_800 || math.Abs(h.P50/1e4-1) > 0.004 || math.Abs(h.P99/5e6-1) > 0.004 || h.Bins[0].Count != count*49/50 {
		t.Errorf("got\n%v", h)
	}
	if mean := total(b.Laps()) / time.Duration(len(b.Laps())); math.Abs(float64(mean)/109_800-1) > 0.1 {
		t.Errorf("the sample's mean is %v", mean)
	}
}

func TestSampleIsEven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, seen := newSample(16), int64(0)
		for _, size := range rapid.SliceOfN(rapid.IntRange(0, 100), 1, 30).Draw(t, "batches") {
			batch := make([]int64, size)
			for i := range batch {
				batch[i] = seen
				seen++
			}
			s.add(batch)
		}
		for i, lap := range s.laps {
			if lap/s.stretch != int64(i) {
				t.Fatalf("%v is not one from each %d", s.laps, s.stretch)
			}
		}
		if n := int64(len(s.laps)); n < seen/s.stretch || n < min(seen, 8) || seen <= 16 && n != seen {
			t.Errorf("%d of %d laps are kept", n, seen)
		}
	})

	// A period that divides the stretch must not hide.
	s, period := newSample(4096), []int64{0, 0, 0, 1}
	for range 100_000 {
		s.add(period)
	}
	if share := float64(len(slices.DeleteFunc(slices.Clone(s.laps), func(lap int64) bool { return lap == 0 }))) / float64(len(s.laps)); math.Abs(share-0.25) > 0.03 {
		t.Errorf("one lap in four is %.3f of the sample", share)
	}
}

func TestLapsHoldTheirOwnWorkAndNoPause(t *testing.T) {
	const nap = 2 * time.Millisecond
	for _, count := range []int{100, math.MaxInt} {
		b := NewBenchmark(count)
		var paused time.Duration
		start := Now()
		for i := 0; b.Next() && i < 4; i++ {
			if i == 1 {
				time.Sleep(nap)
			}
			b.Resume() // not paused
			b.Pause()
			at := Now()
			time.Sleep(nap)
			b.Pause() // paused already
			paused += Since(at)
			if i%2 == 0 {
				b.Resume()
			}
		}
		b.Stop()
		elapsed, laps := Since(start), b.Laps()
		if len(laps) != 4 || laps[1] < nap*99/100 || total(laps) > elapsed-paused+10 || b.Next() {
			t.Errorf("laps %v, in %v of which %v was paused", laps, elapsed, paused)
		}
	}
}

func TestMemory(t *testing.T) {
	allocated := func(f func()) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f()
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	Now()
	var b *Benchmark
	if bytes := allocated(func() { b = NewBenchmark(100_000_000) }); bytes > 1<<20 {
		t.Errorf("100 million laps take %d bytes", bytes)
	}
	if n := testing.AllocsPerRun(10, func() {
		for range 2 * batchSize {
			b.Next()
		}
	}); n > 0 {
		t.Errorf("two batches allocate %v times", n)
	}
}

func TestBenchmarkTSC(t *testing.T) {
	b := NewBenchmarkTSC(3)
	for b.Next() {
		time.Sleep(time.Microsecond)
	}
	for i, count := range b.Counts() {
		if count <= 0 || count.ApproxDuration() != b.Laps()[i] || float64(count) != b.Float64s()[i] || b.Unit() != "tsc" {
			t.Errorf("counts %v, laps %v, floats %v", b.Counts(), b.Laps(), b.Float64s())
		}
	}
	if got := b.Histogram(2).Maximum; got != float64(slices.Max(b.Laps())) {
		t.Errorf("the maximum of %v is %v", b.Laps(), got)
	}
}

func TestMisusePanics(t *testing.T) {
	for name, misuse := range map[string]func(){
		"no laps":           func() { NewBenchmark(0) },
		"no stopwatch laps": func() { NewStopwatch(-1) },
		"early laps":        func() { NewBenchmark(1).Laps() },
		"early histogram":   func() { NewBenchmark(math.MaxInt).Histogram(10) },
		"no bins":           func() { NewHistogram(nil, new(HistogramOptions)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if _, explained := recover().(string); !explained {
					t.Error("no panic with a message")
				}
			}()
			misuse()
		})
	}
}
