package latency

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// HistogramOptions choose the bins of a [Histogram]. A nil *HistogramOptions
// means ten bins of a nice range, up to the 99.9th percentile.
type HistogramOptions struct {
	BinCount  int  // must be above zero
	NiceRange bool // start the bins at round numbers

	// The bins reach ClampMaximum nanoseconds if that is above zero, or else the
	// quantile ClampPercentile, such as 0.999, or else the maximum. The last bin
	// also takes all that lies beyond.
	ClampMaximum    float64
	ClampPercentile float64
}

func defaultOptions(binCount int) *HistogramOptions {
	return &HistogramOptions{BinCount: binCount, NiceRange: true, ClampPercentile: 0.999}
}

// A Histogram is statistics and a few bins of equal width, for printing. Times
// are in nanoseconds. To merge or save durations, use a [Distribution].
type Histogram struct {
	Minimum float64
	Average float64
	Maximum float64

	P50, P90, P99, P999, P9999 float64

	Bins  []HistogramBin
	Width int // of the longest bar, in characters
}

// A HistogramBin is one bar of a [Histogram].
type HistogramBin struct {
	Start float64
	Count int
	Width float64 // of its bar, as a fraction of the longest

	overflows bool // it holds times beyond its end
}

// NewHistogram arranges times in nanoseconds, leaving out any that is not finite.
// It panics if opts has no bins.
func NewHistogram(nanoseconds []float64, opts *HistogramOptions) *Histogram {
	finite := slices.DeleteFunc(slices.Clone(nanoseconds), func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
	return tallyOf(finite).histogram(opts)
}

// NewDurationHistogram is like [NewHistogram], for durations.
func NewDurationHistogram(durations []time.Duration, opts *HistogramOptions) *Histogram {
	return tallyOf(floats(durations)).histogram(opts)
}

func floats[T ~int64](values []T) []float64 {
	return convert(values, func(v T) float64 { return float64(v) })
}

func convert[From, To any](values []From, f func(From) To) []To {
	converted := make([]To, len(values))
	for i, v := range values {
		converted[i] = f(v)
	}
	return converted
}

// Divide divides every time by n, for laps that each did n operations.
func (h *Histogram) Divide(n int) {
	for _, field := range []*float64{&h.Minimum, &h.Average, &h.Maximum, &h.P50, &h.P90, &h.P99, &h.P999, &h.P9999} {
		*field /= float64(n)
	}
	for i := range h.Bins {
		h.Bins[i].Start /= float64(n)
	}
}

// StringStats returns two lines of statistics.
func (h *Histogram) StringStats() string {
	item := func(name string, nanos float64) string {
		return fmt.Sprintf("  %s %v;", name, threeDigits(nanos, math.Trunc))
	}
	return item("avg", h.Average) + item("min", h.Minimum) + item("p50", h.P50) + item("max", h.Maximum) + "\n" +
		item("p90", h.P90) + item("p99", h.P99) + item("p999", h.P999) + item("p9999", h.P9999) + "\n"
}

// String returns the statistics, and a line for each bin: its start, a plus sign
// if it holds times beyond its end, its count and its bar.
func (h *Histogram) String() string {
	digits := 3
	for _, bin := range h.Bins {
		digits = max(digits, len(strconv.Itoa(bin.Count)))
	}
	var text strings.Builder
	text.WriteString(h.StringStats())
	for _, bin := range h.Bins {
		sign := ' '
		if bin.overflows {
			sign = '+'
		}
		whole, part := math.Modf(max(bin.Width*float64(h.Width), 0))
		bar := strings.Repeat("█", int(whole))
		if part > 0.5 {
			bar += "▌"
		}
		fmt.Fprintf(&text, " %10v%c[%*d] %s\n", threeDigits(bin.Start, math.Round), sign, digits, bin.Count, bar)
	}
	return text.String()
}

// WriteStatsTo writes what StringStats returns.
func (h *Histogram) WriteStatsTo(w io.Writer) (int64, error) {
	return strings.NewReader(h.StringStats()).WriteTo(w)
}

// WriteTo writes what String returns.
func (h *Histogram) WriteTo(w io.Writer) (int64, error) {
	return strings.NewReader(h.String()).WriteTo(w)
}

// threeDigits returns a duration whose other digits are dropped by whole.
func threeDigits(nanos float64, whole func(float64) float64) time.Duration {
	if nanos == 0 {
		return 0
	}
	unit := decade(math.Abs(nanos), -2)
	return time.Duration(whole(nanos/unit) * unit)
}

// decade returns the greatest power of ten within x, times ten to the shift.
func decade(x, shift float64) float64 { return math.Pow(10, math.Floor(math.Log10(x))+shift) }
