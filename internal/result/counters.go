package result

import (
	"slices"

	"github.com/tare/tare/internal/result/metric"
)

// A Count is what one of tare's counters showed for an operation of a sample.
type Count struct {
	Value float64 `json:"value"`

	// Floor is as much as the runtime and the method may have added to it. Less counts as zero.
	Floor float64 `json:"floor,omitempty"`
}

// SetCount records the total of a counter over all of s's operations, and how much of that may be no
// doing of theirs. It leaves out a counter whose unit the benchmark has taken for a metric of its own.
func (s *Sample) SetCount(unit string, total, strays float64) {
	if _, own := s.Values[unit]; own || s.N == 0 {
		return
	}
	if s.Counts == nil {
		s.Counts = make(map[string]Count)
	}
	s.Counts[unit] = Count{Value: max(total, 0) / float64(s.N), Floor: strays / float64(s.N)}
}

// Count returns a counter. A nil sample has none.
func (s *Sample) Count(unit string) (Count, bool) {
	if s == nil {
		return Count{}, false
	}
	c, ok := s.Counts[unit]
	return c, ok
}

// IsCounter reports whether, in some rounds of a benchmark, a unit is that of one of tare's counters.
// It is not if any side ever reported a metric by that name: the two must never be compared.
func IsCounter(rounds []Round, unit string) (counted bool) {
	if !metric.IsCounter(unit) {
		return false
	}
	for _, r := range rounds {
		for _, s := range r.Samples {
			if _, own := s.Value(unit); own {
				return false
			}
			_, ok := s.Count(unit)
			counted = counted || ok
		}
	}
	return counted
}

// Counters returns the units for which IsCounter holds, in the order for a table. None is among Units.
func Counters(rounds []Round) []string {
	return slices.DeleteFunc(metric.Counters(), func(unit string) bool { return !IsCounter(rounds, unit) })
}

// Reader returns the function that gives a side's value in a unit from any one of the rounds,
// whether that is a metric or a counter.
func Reader(rounds []Round, unit string) func(r Round, side int) (float64, bool) {
	if !IsCounter(rounds, unit) {
		return func(r Round, side int) (float64, bool) { return r.Value(side, unit) }
	}
	return func(r Round, side int) (float64, bool) {
		c, ok := r.Samples[side].Count(unit)
		return c.Value, ok
	}
}

// mostFloor keeps what every operation of a slow benchmark does from counting as zero. Switches
// are exempt: a long computation has many that are the scheduler's.
const mostFloor = 0.5

// Floor returns the value under which a mean of the rounds counts as zero, on the given sides.
func Floor(rounds []Round, unit string, sides ...int) (floor float64) {
	if !IsCounter(rounds, unit) {
		return metric.Of(unit).Floor
	}
	for _, side := range sides {
		var sum, n float64
		for _, r := range rounds {
			if c, ok := r.Samples[side].Count(unit); ok {
				sum, n = sum+c.Floor, n+1
			}
		}
		floor = max(floor, sum/max(n, 1))
	}
	if unit == metric.Reads || unit == metric.Writes || unit == metric.Faults {
		return min(floor, mostFloor)
	}
	return floor
}
