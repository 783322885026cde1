package measure

import (
	"fmt"
	"math"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// With a single side there is no pair in which errors cancel, and the values
// themselves are the result. So samples are longer, and run on the wall clock.

// fewCollections is the count under which one collection more or less changes
// the collector's part in a sample by a fifth or more.
const fewCollections = 5

func (t *trial) single() bool { return len(t.bench.Outcomes) == 1 }

// singleLength returns the length of a sample, given one from the pilot.
func (t *trial) singleLength(pilot *result.Sample) time.Duration {
	length := t.longLength() / 4
	if period := collectorPeriod(pilot); period < t.longLength() {
		length = max(length, min(2*fewCollections*period, t.longLength()))
	}
	return length
}

// precise reports whether the time is known to within the tolerance.
func (t *trial) precise() bool {
	for _, s := range compare.Summaries(t.bench, compare.PreciseAlpha) {
		if s.Unit == metric.Time && !(s.Margin() <= t.Rules.Tolerance) {
			return false
		}
	}
	return true
}

// compareLongSingle finds whether the long rounds agree with the short ones in a
// unit. They disagree if each lies well outside the short ones, on the same side.
func (t *trial) compareLongSingle(unit string) finding {
	short := stats.MeanOf(result.Values(t.counted, 0, unit))
	floor := metric.Of(unit).Floor
	if short.N < roundsBeforeLong || unit != metric.Time && floor == 0 {
		return passed
	}
	allowed := max(2*short.Error*math.Sqrt(float64(short.N)), 2*t.Rules.Tolerance*short.Value, floor)
	long := result.Values(t.long, 0, unit)
	for _, value := range long {
		if departure := value - short.Value; math.Abs(departure) <= allowed || departure*(long[0]-short.Value) < 0 {
			return passed
		}
	}
	if len(long) >= leastLong {
		return failed
	}
	return open
}

// reviewSingle warns of samples that may not be typical of a long run.
func (t *trial) reviewSingle() {
	mean := func(of func(*result.Sample) float64) float64 {
		return stats.Mean(each(t.counted, func(r result.Round) float64 { return of(r.Samples[0]) }))
	}
	collections := mean(func(s *result.Sample) float64 { return float64(s.Collections) })
	last := t.counted[len(t.counted)-1].Samples[0]
	period := collectorPeriod(last)
	// A small heap that fills so slowly costs nothing to collect.
	overdue := last.HeapGoal > smallHeap && period < time.Minute
	if collections < fewCollections && period < time.Hour && (collections >= 0.5 || overdue) {
		t.warn(fmt.Sprintf("a sample holds about %.2g collections, too few for the collector's cost to be typical", collections),
			fmt.Sprintf("take longer samples, with -benchtime %v", (2*fewCollections*period+time.Second).Truncate(time.Second)))
	}
	if left := mean(func(s *result.Sample) float64 { return float64(s.Goroutines) }); left >= 0.5 {
		t.warn("it leaves goroutines running, so some of its work may go untimed, or slow what runs next",
			"wait for them before the benchmark returns, or stop them in b.Cleanup")
	}
}
