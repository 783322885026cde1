package latency

import (
	"iter"
	"math"
	"math/bits"
	"time"
)

// Each power of two is divided into 128 buckets, so the middle of a bucket is
// within 1/256 of all that it holds. Durations under 256 ns have one each.
const (
	subBits     = 7
	bucketCount = (64 - subBits) << subBits
)

func bucketOf(d time.Duration) int {
	shift := bits.Len64(uint64(d)>>(subBits+1)) & 63
	return shift<<subBits + int(d>>shift)
}

// bucketRange returns the least and the greatest duration in a bucket.
func bucketRange(bucket int) (low, high time.Duration) {
	shift := max(bucket>>subBits-1, 0)
	low = time.Duration(bucket-shift<<subBits) << shift
	return low, low + (1<<shift - 1)
}

// A Distribution is a log-linear histogram of any number of durations, in 57 KiB.
// Its count, mean, minimum and maximum are exact, and every quantile is within
// 0.4%. The zero value is empty and ready for use, and all its statistics are 0.
//
// It is not safe for concurrent use. Give each goroutine its own, and merge them.
type Distribution struct {
	count    int64
	min, max time.Duration
	sum      uint128
	buckets  [bucketCount]int64
}

// A uint128 holds a sum of nanoseconds, of which 64 bits hold only centuries.
type uint128 struct{ high, low uint64 }

func (a uint128) plus(b uint128) uint128 {
	low, carry := bits.Add64(a.low, b.low, 0)
	return uint128{a.high + b.high + carry, low}
}

// Record adds a duration, or zero if it is negative. It does not allocate.
func (d *Distribution) Record(duration time.Duration) { d.add(max(duration, 0), 1) }

func (d *Distribution) add(duration time.Duration, times int64) {
	if duration < d.min || d.count == 0 {
		d.min = duration
	}
	if duration > d.max {
		d.max = duration
	}
	high, low := bits.Mul64(uint64(duration), uint64(times))
	d.sum = d.sum.plus(uint128{high, low})
	d.count += times
	d.buckets[bucketOf(duration)] += times
}

// Merge adds all that other holds, just as if each had been recorded in d.
func (d *Distribution) Merge(other *Distribution) {
	if other.count == 0 {
		return
	}
	if other.min < d.min || d.count == 0 {
		d.min = other.min
	}
	d.max = max(d.max, other.max)
	d.count += other.count
	d.sum = d.sum.plus(other.sum)
	for i := bucketOf(other.min); i <= bucketOf(other.max); i++ {
		d.buckets[i] += other.buckets[i]
	}
}

// Count returns the number of durations recorded.
func (d *Distribution) Count() int64 { return d.count }

// Min returns the shortest duration.
func (d *Distribution) Min() time.Duration { return d.min }

// Max returns the longest duration.
func (d *Distribution) Max() time.Duration { return d.max }

// Mean returns the mean duration, rounded down to a nanosecond.
func (d *Distribution) Mean() time.Duration {
	whole, _ := d.mean()
	return whole
}

func (d *Distribution) mean() (whole time.Duration, fraction float64) {
	if d.count == 0 {
		return 0, 0
	}
	quotient, remainder := bits.Div64(d.sum.high, d.sum.low, uint64(d.count))
	return time.Duration(quotient), float64(remainder) / float64(d.count)
}

// Quantile returns the least duration that a fraction q of all do not exceed:
// 0.99 gives the 99th percentile. A q of 0 or less gives the minimum, and one of
// 1 or more the maximum.
func (d *Distribution) Quantile(q float64) time.Duration {
	// Rounding can leave a product such as 0.07 × 100 just over a whole number.
	rank := math.Ceil(q * float64(d.count) * (1 - 1e-15))
	if !(rank > 1) {
		return d.min
	}
	if rank < float64(d.count) {
		for duration, count := range d.Buckets() {
			rank -= float64(count)
			if rank <= 0 {
				return duration
			}
		}
	}
	return d.max
}

// Buckets yields, in rising order, each duration that stands for some of those
// recorded, and for how many.
func (d *Distribution) Buckets() iter.Seq2[time.Duration, int64] {
	return func(yield func(time.Duration, int64) bool) {
		for i := bucketOf(d.min); i <= bucketOf(d.max); i++ {
			low, high := bucketRange(i)
			low, high = max(low, d.min), min(high, d.max)
			if d.buckets[i] > 0 && !yield(low+(high-low)/2, d.buckets[i]) {
				return
			}
		}
	}
}

// Warning returns a sentence if the median is under four times the [Overhead] or
// the resolution of this process's clock, and so says more of the clock than of
// the code. Otherwise it returns the empty string.
func (d *Distribution) Warning() string { return standardClock().warning(d) }

// Histogram arranges the distribution for printing. Nil options are the defaults.
func (d *Distribution) Histogram(opts *HistogramOptions) *Histogram {
	return d.tally().histogram(opts)
}

func (d *Distribution) tally() tally {
	whole, fraction := d.mean()
	t := tally{count: d.count, min: float64(d.min), max: float64(d.max), mean: float64(whole) + fraction}
	t.values = func(yield func(float64, int64) bool) {
		for duration, count := range d.Buckets() {
			if !yield(float64(duration), count) {
				return
			}
		}
	}
	return t
}
