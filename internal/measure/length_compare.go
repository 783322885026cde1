package measure

import (
	"math"
	"slices"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// How far a long round may depart from the short ones, as a logarithm.
const (
	// A departure of the change over harmlessDivisor hardly moves its size.
	harmlessDivisor = 10

	// A long round is noisy itself, by about half the spread of the short ones, or all of it if
	// those are paused more often. That excuses up to mostNoise, beyond which a real cost could hide.
	mostNoise = 0.06

	// A long round within coveredErrors standard errors of the short ones lies inside their interval.
	coveredErrors = 2.5

	// A pool that is filled again in some samples shifts their mean, by up to poolErrors standard errors.
	poolErrors = 3

	// Under a steady method, a cost that only some short samples catch is itself the likeliest cause
	// of their error. So that error widens the allowance by at most mostWidening of it.
	mostWidening = 2.0 / 3

	// A change of over plainTolerances times the tolerance keeps its verdict whatever hides within
	// the allowance. Under a steady method, only such a change is excused the long round's own noise.
	plainTolerances = 2

	// Waits for the collector differ even between long rounds, by what the clock misses over missedDivisor.
	missedDivisor = 4

	// claimAlpha is that at which short rounds claim a change in bytes or allocations, and
	// departureAlpha that at which long rounds depart by much the same amount.
	claimAlpha, departureAlpha = 0.01, 0.02
)

// compareLong finds whether the long rounds agree with the short ones in what they show of a head.
func (t *trial) compareLong(counted, long []result.Round, head int, m metric.Metric, slack float64) method.Finding {
	base, other := compare.Pairs(counted, head, m.Unit)
	if len(base) < method.FewestForCheck || m.Unit == metric.Throughput {
		return method.Passed
	}
	short := logRatio(stats.Mean(base), stats.Mean(other), m)
	allowed := slack * t.allowedDeparture(m, short, base, other)

	// In bytes and allocations, a few strays from the runtime make wild ratios.
	// They are nothing to dispute unless the short rounds claim a change.
	difference := stats.Difference(base, other)
	claimed := m.Kind != metric.Allocation || math.Abs(difference.Value) > max(m.Floor, difference.Margin(claimAlpha))

	// One stall can throw the mean off for a while, which more short rounds will mend.
	ratios := make([]float64, len(base))
	for i := range base {
		ratios[i] = logRatio(base[i], other[i], m)
	}
	typical := stats.Median(ratios)
	stalled := math.Abs(typical-short) > allowed

	var departures []float64
	for _, r := range long {
		b, okBase := longValue(r, 0, head, m.Unit)
		h, okHead := longValue(r, head, 0, m.Unit)
		departure := logRatio(b, h, m) - short
		if m.Unit == metric.Time {
			departure -= compare.Delays(append(slices.Clip(counted), r), head)[len(counted)]
		}
		departures = append(departures, departure)

		agrees := !(math.Abs(departure) > allowed) || departure*departures[0] < 0
		agreesWithMedian := stalled && math.Abs(departure+short-typical) < t.Tolerance
		onlyStrays := !claimed && math.Abs(h-b)*float64(r.Samples[0].N) < m.Strays()
		if !okBase || !okHead || agrees || agreesWithMedian || onlyStrays {
			return method.Passed
		}
	}
	// Otherwise a slow swing in the machine's speed can make a few long rounds agree closely.
	steady := t.traits().Steady || m.Kind == metric.Allocation
	e := stats.MeanOf(departures)
	if e.N >= mostLong || steady && e.N >= leastLong && math.Abs(e.Value) > e.Margin(departureAlpha) {
		return method.Failed
	}
	return method.Open
}

// allowedDeparture returns how far a long round may lie from the change that pairs of short samples show.
func (t *trial) allowedDeparture(m metric.Metric, change float64, base, head []float64) float64 {
	standardError := stats.LogRatio(base, head).Error
	if t.group.Sized {
		return t.allowedOfStart(change, standardError, len(base))
	}
	allowed := max(t.Tolerance, math.Abs(change)/harmlessDivisor)
	spread := standardError * math.Sqrt(float64(len(base)))
	switch traits := t.traits(); {
	case !(spread > 0):
	case m.Kind == metric.Allocation:
		allowed = max(allowed, min(spread/2, mostNoise)) + poolErrors*standardError
	case traits.Steady:
		noise := standardError
		if math.Abs(change) > plainTolerances*t.Tolerance {
			noise = max(noise, spread/2)
		}
		allowed += min(noise, allowed*mostWidening) + traits.Missed/missedDivisor
	default:
		noise := spread / 2
		if traits.Distorts != "" {
			noise = spread
		}
		allowed = max(max(allowed, min(noise, mostNoise))+standardError, coveredErrors*standardError)
	}
	// Where a sample holds no more than the runtime's strays, those may blur the size of a change.
	if (stats.Mean(base)+stats.Mean(head))*float64(t.Counted[0].Samples[0].N) < 2*m.Strays() {
		allowed = max(allowed, math.Abs(change)/2)
	}
	return allowed
}

// longValue returns a side's value from a long round. On a thread's clock the time here
// includes sleep, since a rare wait is among the things that it looks for. Time that
// the host stole looks like sleep, and may have fallen on this side and not the other.
func longValue(r result.Round, side, other int, unit string) (float64, bool) {
	if unit != metric.Time || r.Clock != result.ThreadClock {
		return r.Value(side, unit)
	}
	s := r.Samples[side]
	common := min(s.Asleep(), r.Samples[other].Asleep())
	stolen := time.Duration(float64(r.Stolen) * float64(s.Wall) / float64(max(s.Total, s.Wall))) // while the timer ran
	asleep := max(s.Asleep()-max(stolen-2*common, 0), common)
	return (s.Running + asleep).Seconds() / float64(s.N), true
}

// logRatio returns log(head/base), with values under the metric's floor taken as that.
func logRatio(base, head float64, m metric.Metric) float64 {
	return math.Log(max(head, m.Floor) / max(base, m.Floor))
}
