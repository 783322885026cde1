package compare

import (
	"math"
	"time"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// leastConstant is the fewest pairs from which a metric is taken not to vary.
const leastConstant = 4

// A series is the values of one unit. They are paired, except in unpaired.go.
type series struct {
	unit       string
	base, head []float64

	counter bool    // they are one of tare's counters
	floor   float64 // under which one counts as zero

	iterations float64 // in the longest sample
	layouts    []int   // of the rounds

	// uncorrected, if not nil, is the logarithm of the ratio before delays were taken out.
	uncorrected *stats.Estimate

	// corrected, if not nil, is that logarithm without delays that were left in, and may be chance.
	corrected *stats.Estimate

	// allowance widens the interval, as a logarithm, for an error of the
	// method that no number of samples would average away.
	allowance float64

	// stepped says that the values are rounded to buckets, so that to repeat is not to be exact.
	stepped bool
}

func seriesOf(rounds []result.Round, side int, unit string) series {
	base, head := result.Pairs(rounds, side, unit)
	s := series{unit: unit, base: base, head: head, counter: result.IsCounter(rounds, unit), floor: result.Floor(rounds, unit, 0, side)}
	for _, r := range rounds {
		s.iterations = max(s.iterations, float64(r.Samples[0].N))
		s.layouts = append(s.layouts, r.Layout)
	}
	if unit == metric.Time {
		s.allowance = collectorAllowance(rounds, side)
	}
	return s
}

// byLayout returns the sums of the pairs that have a layout in common, and with it their luck.
// The binary as built is not a layout: there the intervals leave that luck out.
func (s series) byLayout() (base, head []float64) {
	if len(s.layouts) != len(s.base) {
		return s.base, s.head
	}
	places := make(map[int]int)
	for i, layout := range s.layouts {
		at, seen := places[layout]
		if !seen || layout == 0 {
			at, places[layout] = len(base), len(base)
			base, head = append(base, 0), append(head, 0)
		}
		base[at] += s.base[i]
		head[at] += s.head[i]
	}
	return base, head
}

// collectorAllowance returns how far the collector may throw a shared core's result
// off. The thread's clock misses the time spent waiting for collections, which
// cancels only as far as the sides collect equally often.
func collectorAllowance(rounds []result.Round, side int) float64 {
	collecting := func(side int) (unseen, rate float64) {
		var asleep, running time.Duration
		var collections int
		for _, r := range rounds {
			if s := r.Samples[side]; s != nil && r.Method == result.Shared {
				running += s.Running
				if s.Collections > 0 {
					asleep, collections = asleep+s.Asleep(), collections+s.Collections
				}
			}
		}
		seconds := max(running, 1).Seconds()
		return max(asleep.Seconds(), 0) / seconds, float64(collections) / seconds
	}
	baseUnseen, baseRate := collecting(0)
	headUnseen, headRate := collecting(side)
	if baseRate+headRate == 0 {
		return 0
	}
	return max(baseUnseen, headUnseen) * math.Abs(headRate-baseRate) / max(baseRate, headRate)
}

// Negligible reports whether x is too small to count in a unit.
func Negligible(unit string, x float64) bool { return under(metric.Of(unit).Floor, x) }

func under(floor, x float64) bool {
	// Rounding must not hide a step of exactly the floor.
	return x == 0 || math.Abs(x) < floor*(1-1e-9)
}

func (s series) negligible(x float64) bool { return under(s.floor, x) }

// zero reports whether both sides have a mean of zero.
func (s series) zero() bool {
	return s.negligible(stats.Mean(s.base)) && s.negligible(stats.Mean(s.head))
}

// constant reports whether neither side varies.
func (s series) constant() bool {
	flat := func(xs []float64) bool {
		low, high := xs[0], xs[0]
		for _, x := range xs {
			if x < low || x > high {
				low, high = min(low, x), max(high, x)
				if !s.negligible(high - low) {
					return false
				}
			}
		}
		return true
	}
	return len(s.base) == 0 || !s.stepped && flat(s.base) && flat(s.head)
}

// power returns 1 if on each side the values are a fixed multiple of the time,
// -1 if of its reciprocal, as throughput is, and otherwise 0.
func (s series) power(times series) float64 {
	if s.unit == metric.Time || s.counter || metric.Of(s.unit).Kind == metric.Allocation ||
		len(s.base) != len(times.base) || len(s.head) != len(times.head) || s.constant() || times.constant() {
		return 0
	}
	// Printed results have only four digits.
	const slack = 2e-3
	follows := func(values, times []float64, power float64) bool {
		multiple := func(i int) float64 {
			if power < 0 {
				return values[i] * times[i]
			}
			return values[i] / times[i]
		}
		first := multiple(0)
		for i := range values {
			if !(math.Abs(multiple(i)-first) < slack*first) {
				return false
			}
		}
		return true
	}
	for _, power := range []float64{-1, 1} {
		if follows(s.base, times.base, power) && follows(s.head, times.head, power) {
			return power
		}
	}
	return 0
}

// derive fills in a row that is a power of the time row, on that row's confidence.
func (s series) derive(row *Row, from Row, power, tolerance float64) {
	mean := func(values []float64) float64 {
		asTimes := make([]float64, len(values))
		for i, v := range values {
			asTimes[i] = math.Pow(v, power)
		}
		return math.Pow(stats.Mean(asTimes), power)
	}
	row.Base, row.Head = mean(s.base), mean(s.head)
	row.Pairs, row.Derived = from.Pairs, true
	ratio := row.Head / row.Base
	a := ratio*math.Pow((1+from.Low)/(1+from.Change), power) - 1
	b := ratio*math.Pow((1+from.High)/(1+from.Change), power) - 1
	row.Change, row.Low, row.High = ratio-1, min(a, b), max(a, b)
	row.decide(tolerance)
	if row.Verdict == Unsure {
		row.MorePairs = max(from.MorePairs, 1)
	}
}

// judge fills in a row from its own pairs, of which there is at least one.
func (s series) judge(row *Row, tolerance, alpha float64) {
	row.Base, row.Head, row.Pairs = stats.Mean(s.base), stats.Mean(s.head), len(s.base)
	if s.negligible(row.Base) {
		row.Base = 0
	}
	if s.negligible(row.Head) {
		row.Head = 0
	}
	// Against a head that does allocate, the base's strays would make a wild ratio.
	if s.stray(s.base) && !s.stray(s.head) {
		row.Base = 0
	}
	row.setChange()
	difference := stats.Difference(s.base, s.head)

	switch {
	case s.zero():
		row.Verdict = Same
	case s.counter && s.constant() && s.negligible(difference.Value) && math.Abs(row.Change) > tolerance:
		row.Verdict, row.Change = Same, math.NaN() // what differs is the runtime's doing
	case s.constant() && s.negligible(difference.Value) && (row.Pairs > 1 || s.unit != metric.Time):
		row.stayExactly()
	case s.constant() && row.Pairs >= leastConstant:
		row.moveExactly(difference.Value)
	case s.constant():
		row.MorePairs = stats.FirstLook - row.Pairs
	case row.Base > 0 && row.Head > 0:
		ratio := stats.LogRatio(s.byLayout())
		row.boundRatio(ratio.Value, ratio.Margin(alpha)+s.allowance, tolerance)
		row.errors = math.Abs(ratio.Value) / ratio.Error
		row.MorePairs = s.morePairs(ratio, math.Log1p(tolerance), alpha) * row.Pairs / ratio.N
		if raw := s.uncorrected; raw != nil && ratio.N > 1 {
			row.cover(raw.Value-raw.Error, raw.Value+raw.Error, tolerance)
		}
		if other := s.corrected; other != nil && ratio.N > 1 {
			row.cover(other.Value-other.Margin(alpha), other.Value+other.Margin(alpha), tolerance)
		}
	default:
		row.boundDifference(difference.Value, difference.Margin(alpha), tolerance)
		row.MorePairs = s.morePairs(difference, tolerance*math.Abs(row.Base), alpha)
	}

	if row.Verdict == Unsure && metric.Of(s.unit).Kind == metric.Allocation && row.Pairs > 1 && s.onlyStrays(difference, alpha) {
		row.Verdict, row.Change, row.Low, row.High = Same, math.NaN(), math.NaN(), math.NaN()
	}
	if s.counter {
		s.dismissStrays(row, difference, alpha)
	}
	if row.Verdict != Unsure {
		row.MorePairs = 0
	}
}

// onlyStrays reports whether all that varies is the runtime's own allocations,
// which land in a sample now and then: typical samples have none and the others
// little, or the whole interval is smaller than anything that counts.
func (s series) onlyStrays(difference stats.Estimate, alpha float64) bool {
	return s.stray(s.base) && s.stray(s.head) || s.negligible(math.Abs(difference.Value)+difference.Margin(alpha))
}

// stray reports whether typical samples have no bytes or allocations, and the others few.
func (s series) stray(xs []float64) bool {
	return s.negligible(stats.Median(xs)) && stats.Mean(xs)*s.iterations < metric.Of(s.unit).Strays()
}

// morePairs guesses how many further pairs would give a verdict if the
// estimate stayed where it is.
func (s series) morePairs(e stats.Estimate, tolerance, alpha float64) int {
	size := math.Abs(e.Value)
	margin := max(size, tolerance-size)
	return max(e.PairsFor(max(margin-s.allowance, margin/4), alpha)-e.N, 1)
}
