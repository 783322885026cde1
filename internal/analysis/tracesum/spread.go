package tracesum

import (
	"math"
	"math/bits"
	"time"
)

// A Spread describes many durations. Its percentiles are within about 3%.
type Spread struct {
	Count                int
	Total, P50, P99, Max time.Duration
}

// A histogram has 16 buckets for each power of two.
type histogram struct {
	Spread
	buckets [64 << precision]int
}

const precision = 4

func (h *histogram) add(d time.Duration) {
	shift := max(bits.Len64(uint64(d))-precision-1, 0)
	h.buckets[shift<<precision+int(d>>shift)]++
	h.Count++
	h.Total += d
	h.Max = max(h.Max, d)
}

func (h *histogram) spread() Spread {
	s := h.Spread
	s.P50, s.P99 = h.quantile(0.5), h.quantile(0.99)
	return s
}

// quantile returns the middle of the bucket that holds the nearest rank.
func (h *histogram) quantile(q float64) time.Duration {
	rank := int(math.Ceil(q * float64(h.Count)))
	if rank == h.Count {
		return h.Max
	}
	i := 0
	for ; rank > h.buckets[i]; i++ {
		rank -= h.buckets[i]
	}
	shift := max(i>>precision-1, 0)
	return min(time.Duration(i-shift<<precision)<<shift+1<<shift/2, h.Max)
}
