package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/result/metric"
)

// A tick is a round value on an axis.
type tick struct {
	value float64
	label string
}

// ticks returns up to about n ticks within the ruler's range, in rising order.
func (r *ruler) ticks(n int) []tick {
	n = max(n, 2)
	var all []tick
	switch {
	case r.Scale == Tail:
		all = r.tailTicks()
	case r.Names != nil:
		for i, name := range r.Names {
			all = append(all, tick{float64(i), shorten(name, 24)})
		}
	case r.Scale == Linear:
		all = r.evenTicks(r.low, r.high, n)
	case r.Unit == Change:
		all = r.changeTicks(n)
	default:
		all = r.logTicks(n)
	}
	slack := (r.high - r.low) * 1e-6
	return slices.DeleteFunc(all, func(t tick) bool {
		s := r.step(t.value)
		return !(s >= r.low-slack && s <= r.high+slack)
	})
}

// evenTicks returns multiples of one round stride, all labelled in one prefix.
func (r *ruler) evenTicks(low, high float64, n int) (ticks []tick) {
	p := prefixOf(r.Unit, max(math.Abs(low), math.Abs(high)))
	if p.symbol != "" && strings.Contains("MGT", p.symbol) {
		p = prefixOf(r.Unit, max(math.Abs(low), math.Abs(high))/2) // 200k reads better than 0.2M
	}
	stride := p.size * roundUp((high-low)/p.size/float64(n))
	if r.whole && p.size >= 1 && p.symbol != "s" && r.Unit != Percent && r.Unit != Change {
		stride = max(stride, 1)
	}
	decimals := max(0, -int(math.Floor(math.Log10(stride/p.size)+1e-9)))
	first := math.Ceil(low/stride - 1e-6)
	for i := range 2*n + 2 {
		v := (first + float64(i)) * stride
		ticks = append(ticks, tick{v, p.format(v, decimals)})
	}
	return ticks
}

// roundUp returns the first of 1, 2 and 5 times a power of ten that is not much
// below x.
func roundUp(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, m := range []float64{1, 2, 5} {
		if x <= 1.25*m*power {
			return m * power
		}
	}
	return 10 * power
}

// logTicks returns powers of ten, or of two for bytes, with more between them if
// there is room.
func (r *ruler) logTicks(n int) (ticks []tick) {
	span := r.high - r.low
	if span < 1 {
		return r.evenTicks(math.Pow(10, r.low), math.Pow(10, r.high), n)
	}
	base, multiples := 10.0, []float64{1}
	switch {
	case metric.Of(r.Unit).Dimension == metric.InBytes && r.low > -1:
		base = 2
	case span*3 <= float64(n)+1:
		multiples = []float64{1, 2, 5}
	case span*2 <= float64(n)+1 || span < 2:
		multiples = []float64{1, 3}
	}
	low, high := r.low/math.Log10(base), r.high/math.Log10(base)
	stride := max(1, math.Round((high-low)/float64(n)))
	// Decades are counted from the top, so that the end of a long tail can be read.
	anchor := 0.0
	if base == 10 {
		anchor = math.Floor(high + 1e-6)
	}
	for power := anchor + stride*math.Floor((low-anchor)/stride); power <= high+1e-6; power += stride {
		for _, m := range multiples {
			v := m * math.Pow(base, power)
			p := prefixOf(r.Unit, v)
			if p.symbol == "min" || p.symbol == "h" {
				p = prefixOf(r.Unit, 1)
			}
			ticks = append(ticks, tick{v, p.format(v, -1)})
		}
	}
	return ticks
}

// changeTicks returns round changes for an axis of ratios.
func (r *ruler) changeTicks(n int) (ticks []tick) {
	span := r.high - r.low
	if span < 0.5 {
		return r.evenTicks(math.Pow(10, r.low)-1, math.Pow(10, r.high)-1, n)
	}
	ratios := []float64{0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10}
	if span > 1.2 {
		ratios = []float64{0.001, 0.01, 0.1, 0.5, 1, 2, 10, 100, 1e3, 1e4, 1e5, 1e6}
	}
	for _, ratio := range ratios {
		label := prefixOf(Change, 1).format(ratio-1, -1)
		if ratio >= 2 {
			label = strconv.FormatFloat(ratio, 'f', -1, 64) + "x"
		}
		ticks = append(ticks, tick{ratio - 1, label})
	}
	return ticks
}

func (r *ruler) tailTicks() []tick {
	ticks := []tick{{0, "p0"}, {0.5, "p50"}, {0.9, "p90"}, {0.99, "p99"}}
	for nines := 3; nines < 16; nines++ {
		ticks = append(ticks, tick{1 - math.Pow10(-nines), "p99." + strings.Repeat("9", nines-2)})
	}
	if r.deepest == 0 {
		return ticks
	}
	ticks = slices.DeleteFunc(ticks, func(t tick) bool { return r.step(t.value) > r.deepest-0.29 })
	return append(ticks, tick{1, "max"})
}

// A prefix is a multiple of a unit, such as µs or KiB.
type prefix struct {
	size   float64
	symbol string
	signed bool
}

// prefixOf returns the prefix in which values up to size read best.
func prefixOf(unit string, size float64) prefix {
	var sizes []float64
	var symbols []string
	if unit == Percent || unit == Change {
		return prefix{0.01, "%", unit == Change}
	}
	switch metric.Of(unit).Dimension {
	case metric.InSeconds:
		if size >= 300 && size < 18_000 {
			return prefix{size: 60, symbol: "min"}
		} else if size >= 300 {
			return prefix{size: 3600, symbol: "h"}
		}
		sizes, symbols = []float64{1e-9, 1e-6, 1e-3, 1}, []string{"ns", "µs", "ms", "s"}
	case metric.InBytes:
		sizes, symbols = []float64{1, 1 << 10, 1 << 20, 1 << 30, 1 << 40}, []string{"B", "KiB", "MiB", "GiB", "TiB"}
	default:
		if size < 1e4 {
			return prefix{size: 1}
		}
		sizes, symbols = []float64{1, 1e3, 1e6, 1e9, 1e12}, []string{"", "k", "M", "G", "T"}
	}
	i := 0
	for i+1 < len(sizes) && size >= sizes[i+1]*(1-1e-9) {
		i++
	}
	return prefix{size: sizes[i], symbol: symbols[i]}
}

// format writes v with that many decimals or, given -1, with those that it needs.
func (p prefix) format(v float64, decimals int) string {
	var text string
	switch size := math.Abs(v / p.size); {
	case v == 0:
		return "0"
	case decimals < 0 || decimals > 10 || size >= 1e7:
		text = strconv.FormatFloat(size, 'g', 6, 64)
	default:
		text = strconv.FormatFloat(size, 'f', decimals, 64)
	}
	if v < 0 {
		text = "−" + text
	} else if p.signed {
		text = "+" + text
	}
	return text + p.symbol
}
