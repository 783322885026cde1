package measure

import (
	"math"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/stats"
)

// Short samples can miss a cost that comes seldom, and magnify one that comes
// once. So no benchmark is settled before a long round has agreed with them.
// One that disagrees may be chance, so more are taken while they all do. They win
// once they disagree by much the same amount, or there are mostLong of them.
const (
	roundsBeforeLong    = 4
	leastLong, mostLong = 3, 6
)

// lengthInDoubt reports whether the short samples still need a long round.
func (t *trial) lengthInDoubt() bool {
	short, long := t.request(t.plan.length), t.request(t.longLength())
	if t.Length > 0 || long.N < 2*short.N || long.Length < 2*short.Length || t.Iterations > 0 || t.group.Whole {
		return false
	}
	return len(t.long) == 0 || t.plan.disputed
}

// checkLength judges the long rounds so far, and changes the plan if they win.
// Agreement is not final: more short rounds can show it to have been loose.
func (t *trial) checkLength() {
	if len(t.long) == 0 {
		return
	}
	worst := passed
	for _, unit := range result.Units(t.long) {
		if t.single() {
			worst = max(worst, t.compareLongSingle(unit))
		}
		for _, head := range t.sides()[1:] {
			worst = max(worst, t.compareLong(head, unit))
		}
	}
	if t.plan.disputed = worst == open; worst != failed {
		return
	}
	p, why := t.plan, ""
	p.length = min(2*t.longLength(), goTestLength)
	for _, side := range t.sides() {
		asleep := stats.Median(each(t.long, func(r result.Round) float64 { return sleepiness(r.Samples[side]) }))
		if p.method == result.Shared && asleep > mostMissed {
			p.method, why = result.Turns, "it spends time asleep or blocked in long runs"
		}
	}
	t.replan(p, why)
}

// compareLong finds whether the long rounds agree with the short ones in what
// they show of a head in one unit.
func (t *trial) compareLong(head int, unit string) finding {
	base, other := result.Pairs(t.counted, head, unit)
	if len(base) < roundsBeforeLong || unit == result.Throughput {
		return passed
	}
	floor := result.Floor(unit)
	short := logRatio(stats.Mean(base), stats.Mean(other), floor)
	// Allow for the spread of single rounds, but not without bound: a cost that
	// only some short samples catch is itself a cause of spread.
	doubt := stats.LogRatio(base, other).Error
	spread := doubt * math.Sqrt(float64(len(base)))
	allowed := max(t.Rules.Tolerance, math.Abs(short)/6)
	if spread > 0 {
		allowed = max(allowed, min(0.75*spread, 0.06)) + doubt
	}
	if spread > 0 && floor > 0 {
		allowed += 2 * doubt // a pool that is filled again in some samples
	}
	// In bytes and allocations, a few strays from the runtime make wild ratios.
	// They are nothing to dispute unless the short rounds claim a change.
	difference := stats.Difference(base, other)
	claimed := floor == 0 || math.Abs(difference.Value) > max(floor, difference.Margin(0.01))
	if (stats.Mean(base)+stats.Mean(other))*float64(t.counted[0].Samples[0].N) < 2*result.Strays(unit) {
		allowed = max(allowed, math.Abs(short)/2) // they may blur its size, too
	}

	var departures []float64
	for _, r := range t.long {
		b, okBase := longValue(r, 0, unit)
		h, okHead := longValue(r, head, unit)
		departure := logRatio(b, h, floor) - short
		departures = append(departures, departure)
		if !okBase || !okHead || !(math.Abs(departure) > allowed) || departure*departures[0] < 0 ||
			!claimed && math.Abs(h-b)*float64(r.Samples[0].N) < result.Strays(unit) {
			return passed
		}
	}
	// In turns, a slow swing in the machine's speed can make a few long rounds
	// agree with each other closely.
	steady := t.plan.method == result.Shared || floor > 0
	if e := stats.MeanOf(departures); e.N >= mostLong || steady && e.N >= leastLong && math.Abs(e.Value) > e.Margin(0.02) {
		return failed
	}
	return open
}

// longValue returns a value from a long round. On a shared core the time there
// includes sleep, since a rare wait is among the things that it looks for.
func longValue(r result.Round, side int, unit string) (float64, bool) {
	s := r.Samples[side]
	if unit == result.Time && r.Method == result.Shared {
		return (s.Running + s.Asleep()).Seconds() / float64(s.N), true
	}
	return s.Value(unit)
}

// logRatio returns log(head/base), with values under floor taken as floor.
func logRatio(base, head, floor float64) float64 {
	return math.Log(max(head, floor) / max(base, floor))
}
