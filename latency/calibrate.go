package latency

import (
	"math"
	"slices"
)

// calibrate returns the nanoseconds in a tick of a counter, by a reference
// clock. The check is that two intervals in a row give the same rate.
func calibrate(counter func() int64, reference func() float64, wait func()) (nanos float64, ok bool) {
	type sighting struct {
		ticks int64
		nanos float64
	}
	// Of several tries, the quickest was not interrupted.
	sight := func() (best sighting) {
		quickest := math.Inf(1)
		for range 16 {
			before, ticks, after := reference(), counter(), reference()
			if after-before < quickest {
				quickest, best = after-before, sighting{ticks, (before + after) / 2}
			}
		}
		return best
	}
	rate := func(from, to sighting) float64 { return (to.nanos - from.nanos) / float64(to.ticks-from.ticks) }

	for waits := 1; waits <= 8; waits *= 2 {
		var s [3]sighting
		s[0] = sight()
		for i := 1; i < len(s); i++ {
			for range waits {
				wait()
			}
			s[i] = sight()
		}
		// A counter slower than 1 MHz is of no use for laps.
		nanos = rate(s[0], s[2])
		if nanos > 0 && nanos <= 1000 && math.Abs(rate(s[0], s[1])-rate(s[1], s[2])) < nanos/1000 {
			return nanos, true
		}
	}
	return 0, false
}

// survey sets the clock's origin, overhead and resolution.
func (c *clock) survey() {
	c.origin = c.read()

	const batch = 128
	c.overhead = math.Inf(1)
	for range 16 {
		start := c.read()
		for range batch - 1 {
			c.read()
		}
		c.overhead = min(c.overhead, float64(c.read()-start)/batch)
	}

	// Delays of many lengths show every value that a short lap can take.
	laps := make([]int64, 512)
	for i := range laps {
		start := c.read()
		for range i % 128 {
			delay()
		}
		laps[i] = c.read() - start
	}
	// A clock too coarse for those still has a step.
	for start, tries := c.read(), 0; slices.Max(laps) <= 0 && tries < 1e4; tries++ {
		laps[0] = c.read() - start
	}
	c.resolution = float64(step(laps))
}

//go:noinline
func delay() {}

// step returns the interval between the values that laps take. Many counters
// count processor cycles but move only every 10 ns or so, by a number of ticks
// that is not whole: then laps come in runs of neighbours, such as 49, 73 and 74, 98.
func step(laps []int64) int64 {
	values := slices.Compact(slices.Sorted(slices.Values(laps)))
	values = slices.DeleteFunc(values, func(v int64) bool { return v <= 0 })
	if len(values) == 0 {
		return 1
	}
	least, run := values[0], values[0]
	for i, v := range values[1:] {
		if v-values[i] > 1 {
			least, run = min(least, v-run), v
		} else if v-run >= 4 {
			return 1
		}
	}
	return least
}
