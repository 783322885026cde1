package measure

import (
	"math"
	"slices"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/stats"
)

// Short samples can miss a cost that comes seldom, and magnify one that comes
// once. So no benchmark is settled before a long round has agreed with them.
// One that disagrees may be chance; if several in a row do, the long ones win.
const (
	roundsBeforeLong = 4
	longToOverrule   = 3
)

// strays is how much the runtime may allocate in a sample on its own account, in
// multiples of a unit's floor: 8 KiB, or 80 allocations.
const strays = 8192

// lengthInDoubt reports whether the short samples still need a long round.
func (t *trial) lengthInDoubt() bool {
	short, long := t.request(t.plan.length), t.request(t.longLength())
	if t.Length > 0 || long.N < 2*short.N || long.Length < 2*short.Length || t.Iterations > 0 {
		return false
	}
	return len(t.long) == 0 || t.plan.disputed
}

// checkLength judges the long rounds so far, and changes the plan if they win.
func (t *trial) checkLength() {
	t.plan.disputed = slices.ContainsFunc(t.sides()[1:], func(head int) bool {
		return slices.ContainsFunc(result.Units(t.long), func(unit string) bool { return t.disputes(head, unit) })
	})
	if !t.plan.disputed || len(t.long) < longToOverrule {
		return
	}
	p, why := t.plan, ""
	p.length, p.disputed = t.longLength(), false
	for _, side := range t.sides() {
		asleep := stats.Median(each(t.long, func(r result.Round) float64 {
			return float64(r.Samples[side].Asleep()) / float64(r.Samples[side].Running)
		}))
		if p.method == result.Shared && asleep > mostMissed {
			p.method, why = result.Turns, "it spends time asleep or blocked in long runs"
		}
	}
	t.replan(p, why)
}

// disputes reports whether every long round departs from the short ones, in the
// same direction, in what it shows of a head in one unit.
func (t *trial) disputes(head int, unit string) bool {
	base, other := result.Pairs(t.counted, head, unit)
	if len(base) < roundsBeforeLong || unit == result.Throughput {
		return false
	}
	floor := result.Floor(unit)
	short := logRatio(stats.Mean(base), stats.Mean(other), floor)
	// Allow for the spread of single rounds, but not without bound: a cost that
	// only some short samples catch is itself a cause of spread.
	spread := stats.LogRatio(base, other).Error * math.Sqrt(float64(len(base)))
	allowed := max(t.Rules.Tolerance, math.Abs(short)/10)
	if spread > 0 {
		allowed = max(allowed, min(0.75*spread, 0.08))
	}
	// In bytes and allocations, a few strays from the runtime make wild ratios.
	// They are nothing to dispute unless the short rounds claim a change.
	difference := stats.Difference(base, other)
	claimed := floor == 0 || math.Abs(difference.Value) > max(floor, difference.Margin(0.01))

	var above, below int
	for _, r := range t.long {
		b, okBase := longValue(r, 0, unit)
		h, okHead := longValue(r, head, unit)
		switch departure := logRatio(b, h, floor) - short; {
		case !okBase || !okHead:
		case !claimed && math.Abs(h-b)*float64(r.Samples[0].N) < strays*floor:
		case departure > allowed:
			above++
		case departure < -allowed:
			below++
		}
	}
	return max(above, below) == len(t.long)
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
