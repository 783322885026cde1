package latency

import (
	"iter"
	"math"
	"slices"
	"time"
)

// A tally is what a Histogram is made from: single laps, or buckets of them.
type tally struct {
	count          int64
	min, max, mean float64
	values         iter.Seq2[float64, int64] // rising, with their counts
}

// tallyOf sorts nanos and keeps them.
func tallyOf(nanos []float64) tally {
	slices.Sort(nanos)
	t := tally{count: int64(len(nanos))}
	t.values = func(yield func(float64, int64) bool) {
		for _, x := range nanos {
			if !yield(x, 1) {
				return
			}
		}
	}
	if len(nanos) > 0 {
		for _, x := range nanos {
			t.mean += x
		}
		t.min, t.max, t.mean = nanos[0], nanos[len(nanos)-1], t.mean/float64(len(nanos))
	}
	return t
}

// percentile takes the rank that hrtime does, which can be one above that of
// Distribution.Quantile.
func (t tally) percentile(q float64) float64 {
	if below := math.Round(q * float64(t.count)); below < float64(t.count-1) {
		for x, count := range t.values {
			below -= float64(count)
			if below < 0 {
				return x
			}
		}
	}
	return t.max
}

// clamped returns bins up to high, in which anything under low counts as low.
func (t tally) clamped(binCount int, low, high time.Duration) *Histogram {
	floor, values := float64(low), t.values
	t.min, t.max = max(t.min, floor), max(t.max, floor)
	var raised float64
	for x, count := range values {
		raised += max(floor-x, 0) * float64(count)
	}
	t.mean = min(max(t.mean+raised/float64(t.count), t.min), t.max)
	t.values = func(yield func(float64, int64) bool) {
		values(func(x float64, count int64) bool { return yield(max(x, floor), count) })
	}
	return t.histogram(&HistogramOptions{BinCount: binCount, NiceRange: true, ClampMaximum: float64(high)})
}

func (t tally) histogram(opts *HistogramOptions) *Histogram {
	if opts == nil {
		opts = defaultOptions(10)
	}
	if opts.BinCount < 1 {
		panic("latency: a histogram needs at least one bin")
	}
	h := &Histogram{Bins: make([]HistogramBin, opts.BinCount), Width: 40}
	if t.count == 0 {
		return h
	}
	h.Minimum, h.Average, h.Maximum = t.min, t.mean, t.max
	h.P50, h.P90, h.P99 = t.percentile(0.5), t.percentile(0.9), t.percentile(0.99)
	h.P999, h.P9999 = t.percentile(0.999), t.percentile(0.9999)

	start, width := t.layOut(opts)
	last := len(h.Bins) - 1
	var fullest int
	for x, count := range t.values {
		place := (x - start) / width
		bin := &h.Bins[last]
		if place < float64(len(h.Bins)) {
			bin = &h.Bins[max(int(place), 0)]
		} else {
			bin.overflows = true
		}
		bin.Count += int(count)
		fullest = max(fullest, bin.Count)
	}
	for i := range h.Bins {
		h.Bins[i].Start = start + float64(i)*width
		h.Bins[i].Width = float64(h.Bins[i].Count) / float64(fullest)
	}
	h.Bins[0].Start = t.min
	return h
}

// layOut returns where the bins start, and how wide they are.
func (t tally) layOut(opts *HistogramOptions) (start, width float64) {
	end := t.max
	switch {
	case opts.ClampMaximum > 0:
		end = opts.ClampMaximum
	case opts.ClampPercentile > 0:
		end = t.percentile(opts.ClampPercentile)
	}
	span := end - t.min
	switch {
	case !(span > 0):
		// Bins must differ in the three digits that are printed.
		return t.min, decade(max(math.Abs(t.min), 100), -2)
	case !opts.NiceRange || opts.BinCount == 1:
		return t.min, span / float64(opts.BinCount)
	}
	// Round the span up, and the width to the nearest, to 1, 2 or 5 times a power
	// of ten. One bin is spare, because the start is rounded down.
	span = nice(span, func(digits float64, i int) bool { return digits <= [...]float64{1, 2, 5}[i] })
	width = nice(span/float64(opts.BinCount-1), func(digits float64, i int) bool { return digits < [...]float64{1.5, 3, 7}[i] })
	return math.Floor(t.min/width) * width, width
}

// nice returns x with its digits replaced by the first of 1, 2 and 5 that suits
// them, or by 10.
func nice(x float64, suits func(digits float64, i int) bool) float64 {
	power := decade(x, 0)
	for i, digit := range [...]float64{1, 2, 5} {
		if suits(x/power, i) {
			return digit * power
		}
	}
	return 10 * power
}
