package scrape

import (
	"maps"
	"math"
	"slices"
)

// A Histogram holds how many observations were at most each bound. The last bound is +Inf.
type Histogram map[float64]float64

// count returns the number of observations.
func (h Histogram) count() float64 { return h[math.Inf(1)] }

// Plus returns the observations of both, at the bounds that they have in common.
// Either may be nil.
func (h Histogram) Plus(other Histogram) Histogram {
	if h == nil {
		return other
	}
	return h.combine(other, 1)
}

// combine adds other to h if sign is 1, and takes it away if that is -1.
func (h Histogram) combine(other Histogram, sign float64) Histogram {
	if other == nil {
		return h
	}
	both := make(Histogram)
	for bound, n := range h {
		if m, ok := other[bound]; ok {
			both[bound] = n + sign*m
		}
	}
	return both
}

// Quantile returns the bounds of the bucket that holds the q'th quantile, which
// may be infinite, and the point between them that Prometheus would give. Like
// Prometheus, it takes the first bucket to start at zero if it ends above that.
// All three are NaN without observations or finite bounds.
func (h Histogram) Quantile(q float64) (estimate, low, high float64) {
	low, below, rank := math.Inf(-1), 0.0, q*h.count()
	for i, high := range slices.Sorted(maps.Keys(h)) {
		if i == 0 && high > 0 {
			low = 0
		}
		switch n := h[high]; {
		case n < rank || n <= 0 || len(h) < 2:
			low, below = high, n
		case math.IsInf(high, 1):
			return low, low, high
		case math.IsInf(low, -1):
			return high, low, high
		default:
			return min(low+(high-low)*(rank-below)/(n-below), high), low, high
		}
	}
	return math.NaN(), math.NaN(), math.NaN()
}
