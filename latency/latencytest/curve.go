package latencytest

import (
	"slices"
	"time"

	"github.com/tare/tare/latency"
)

// A curve gives quantiles that are finer than the clock.
//
// A clock that moves every 10 ns times a lap of 102 ns as 100 ns four times in
// five, and as 110 ns otherwise. A plain median would hide a change of 4%, and
// then show one of 10%. So each value stands at the middle of its ranks, and
// quantiles between two neighbouring values are interpolated, which gives 102.
type curve struct {
	steps      []step
	count      float64
	min, max   float64
	resolution float64
}

// A step is the laps that the clock or the histogram cannot tell apart.
type step struct{ first, mean, count float64 }

// newCurve uses the laps that were kept if that is all of them, and sorts them.
func newCurve(all *latency.Distribution, kept []time.Duration, resolution float64) *curve {
	c := &curve{count: float64(all.Count()), min: float64(all.Min()), max: float64(all.Max()), resolution: resolution}
	if int64(len(kept)) == all.Count() {
		slices.Sort(kept)
		for _, lap := range kept {
			c.add(float64(lap), 1)
		}
		return c
	}
	for lap, count := range all.Buckets() {
		c.add(float64(lap), float64(count))
	}
	return c
}

func (c *curve) add(nanos, count float64) {
	if n := len(c.steps); n == 0 || nanos-c.steps[n-1].first >= c.resolution/2 {
		c.steps = append(c.steps, step{first: nanos, mean: nanos})
	}
	s := &c.steps[len(c.steps)-1]
	s.count += count
	s.mean += (nanos - s.mean) * count / s.count
}

// slack covers the rounding of a quantile times a count.
const slack = 1e-6

// supports reports whether there are enough laps for one to lie beyond q.
func (c *curve) supports(q float64) bool {
	return q == 0 || q == 0.5 || q == 1 || min(q, 1-q)*c.count >= 1-slack
}

// quantile returns nanoseconds, which rise with q.
func (c *curve) quantile(q float64) float64 {
	switch q {
	case 0:
		return c.min
	case 1:
		return c.max
	}
	i, rank := 0, q*c.count
	for i < len(c.steps)-1 && rank > c.steps[i].count+slack {
		rank -= c.steps[i].count
		i++
	}
	s := c.steps[i]
	past, other := rank-s.count/2, i+1
	if past < 0 {
		past, other = -past, i-1
	}
	if other < 0 || other == len(c.steps) {
		return s.mean
	}
	// A wider gap than a tick or a bucket is real, and no lap lies in it.
	next := c.steps[other]
	gap := next.mean - s.mean
	if max(gap, -gap) > 1.5*(c.resolution+s.mean/128) {
		return s.mean
	}
	return s.mean + gap*past/((s.count+next.count)/2)
}
