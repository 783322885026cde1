package stats

import (
	"math"
	"slices"
)

// A Sorter sorts copies of samples, and keeps its working space between them.
// The zero value is ready.
type Sorter struct{ ends []int32 }

// Sorted appends xs, which are finite, to dst in ascending order.
//
// A large sample is first dealt into as many even buckets as it has values.
// Measurements spread smoothly enough that this leaves next to nothing to do.
func (s *Sorter) Sorted(dst, xs []float64) []float64 {
	dst = append(dst, xs...)
	sorted := dst[len(dst)-len(xs):]
	if len(xs) < 64 || len(xs) > math.MaxInt32 {
		slices.Sort(sorted)
		return dst
	}
	low, high := xs[0], xs[0]
	for _, x := range xs {
		if x < low {
			low = x
		} else if x > high {
			high = x
		}
	}
	scale := float64(len(xs)-1) / (high - low)
	if math.IsInf(scale, 0) || scale == 0 {
		slices.Sort(sorted)
		return dst
	}

	s.ends = append(s.ends[:0], make([]int32, len(xs)+1)...)
	for _, x := range xs {
		s.ends[int((x-low)*scale)+1]++
	}
	for i := range xs {
		s.ends[i+1] += s.ends[i]
	}
	for _, x := range xs {
		end := &s.ends[int((x-low)*scale)]
		sorted[*end] = x
		*end++
	}
	var start int32
	for _, end := range s.ends[:len(xs)] {
		if end > start+1 {
			slices.Sort(sorted[start:end])
		}
		start = end
	}
	return dst
}
