package measure

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// Short samples can miss a cost that comes seldom, and magnify one that comes
// once. So no benchmark is settled before a long round, which has all the
// iterations of a default go test run, has agreed with them.
// One that disagrees may be chance, so more are taken while they all do. They win
// once they disagree by much the same amount, or there are mostLong of them.
const (
	roundsBeforeLong    = 4
	leastLong, mostLong = 3, 6
)

// longCharge divides the budget to give the most that a long round takes from it.
// Those rounds are not optional, and must not leave too little for the samples.
const longCharge = 20

// lengthInDoubt reports whether the short samples still need a long round.
func (t *trial) lengthInDoubt() bool {
	if t.Length > 0 || t.Iterations > 0 || t.group.Whole || t.plan.full || t.samplesCoverGoTest() {
		return false
	}
	return len(t.long) == 0 || t.plan.disputed
}

// samplesCoverGoTest reports whether a sample has the iterations of a go test run anyway.
func (t *trial) samplesCoverGoTest() bool {
	if t.plan.method == result.GoTest {
		return t.plan.length >= t.goTestGoal()
	}
	return t.plan.pace.iterations(t.plan.length) >= t.plan.pace.iterations(overshoot(t.goTestGoal()))
}

// longIsDue reports whether the next step is a long round. They alternate with counted ones.
func (t *trial) longIsDue() bool {
	return t.piloted && len(t.counted) >= roundsBeforeLong && len(t.counted) > t.countedAtLong && t.lengthInDoubt()
}

// longRound takes a round that checks the short ones.
func (t *trial) longRound(ctx context.Context, c *crew) error {
	t.shuffle()
	if t.plan.goTest.n == 0 {
		t.plan.goTest = t.sizeGoTest()
	}
	if t.startsUnevenly() {
		t.plan.goTest.cold = true
		t.useFullSamples()
		return nil
	}
	warmUp, request := t.goTestRequests(1)
	r, err := t.warmAndTake(ctx, c, result.Long, warmUp, &request)
	if err != nil {
		return err
	}
	t.long, t.countedAtLong = append(t.long, r), len(t.counted)
	t.checkLength()
	return nil
}

// nextLength returns the length of a counted sample.
func (t *trial) nextLength() time.Duration {
	if t.Length > 0 {
		return t.Length
	}
	if t.retrying {
		return t.plan.length
	}
	// Where a round costs much to set up, short samples would waste it. And
	// lengths vary, by a factor of two, so that none falls in step with a
	// cost that comes every so many iterations.
	length := max(t.plan.length, min(t.overhead/3, t.longLength()))
	early := len(t.counted) < max(stats.FirstLook, min(t.fewest(), plainRounds))
	if early && t.plan.length == t.shortLength() && t.plan.length > 4*leastShared && t.plainlyChanged() {
		length = t.plan.length * 3 / 5
	}
	return time.Duration(float64(length) * math.Exp2(t.random.Float64()-0.5))
}

// checkLength judges the long rounds so far, and changes the plan if they win.
// Agreement is not final: more short rounds can show it to have been loose.
func (t *trial) checkLength() {
	if len(t.long) == 0 {
		return
	}
	if slices.ContainsFunc(t.sides(), t.inflatesMemory) {
		t.useFullSamples()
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
	t.plan.disputed = worst == open
	if worst != failed {
		return
	}
	// Of a cost that short samples catch in good part, those five times as long
	// catch nearly all, and the same long rounds can check that.
	p, long := t.plan, t.long
	p.length *= 5
	if p.length > t.longLength()/2 || t.single() || slices.ContainsFunc(t.sides()[1:], t.mostlyMissed) {
		t.useFullSamples()
		return
	}
	t.lengthen(p)
	t.long = long
}

// useFullSamples gives every sample the size of a long round.
func (t *trial) useFullSamples() {
	p := t.plan
	p.length, p.full = t.goTestGoal(), true
	t.lengthen(p)
}

// lengthen starts again with a plan of longer samples.
func (t *trial) lengthen(p plan) {
	mayMiss, why := mostMissed, ""
	if p.collects {
		mayMiss = mostMissedCollecting
	}
	for _, side := range t.sides() {
		asleep := stats.Median(each(t.long, func(r result.Round) float64 { return sleepiness(r.Samples[side]) }))
		if p.method == result.Shared && asleep > mayMiss {
			p.method, why = result.Turns, "it spends time asleep or blocked in long runs"
		}
	}
	t.replan(p, why)
	t.sharingChecked = false
}

// mostInflation is how many times the long rounds' bytes or allocations the short ones may
// show. A slice or a map that grows as the benchmark runs makes them differ by less.
const mostInflation = 1.15

// inflatesMemory reports whether a side's short samples magnify what it allocates once in each,
// as it does to refill a pool. Both sides may, so their ratio need not show it. These
// counts are exact, and one long round is proof.
func (t *trial) inflatesMemory(side int) bool {
	if len(t.counted) == 0 {
		return false
	}
	iterations := stats.Mean(each(t.counted, func(r result.Round) float64 { return float64(r.Samples[side].N) }))
	for _, unit := range []string{metric.Bytes, metric.Allocs} {
		short := stats.Mean(result.Values(t.counted, side, unit))
		long := stats.Mean(result.Values(t.long, side, unit))
		excess := short - long
		if short > mostInflation*long && excess > metric.Of(unit).Floor && excess*iterations > metric.Of(unit).Strays() {
			return true
		}
	}
	return false
}

// startsUnevenly reports whether the warm-up hides a cost that one side has and the other
// lacks. Go test times a b.Loop from its first iteration, and so meets whatever that sets up.
func (t *trial) startsUnevenly() bool {
	startCost := func(s *result.Sample) float64 {
		return s.Loop.EarlierTime.Seconds() - float64(s.Loop.EarlierN)*ownTime(s)
	}
	for _, head := range t.sides()[1:] {
		extra := each(t.counted, func(r result.Round) float64 { return startCost(r.Samples[head]) - startCost(r.Samples[0]) })
		allowed := max(t.Rules.Tolerance/2, math.Abs(t.change(head))/10) * goTestLength.Seconds()
		if slices.Min(extra) > allowed || slices.Max(extra) < -allowed {
			return true
		}
	}
	return false
}

// mostlyMissed reports whether the short rounds show under two fifths of the change
// in a head's time that the long ones do, or the long ones show none.
func (t *trial) mostlyMissed(head int) bool {
	long := stats.LogRatio(result.Pairs(t.long, head, metric.Time)).Value
	return math.Abs(long) < t.Rules.Tolerance || !(t.change(head)/long > 0.4)
}

// compareLong finds whether the long rounds agree with the short ones in what
// they show of a head in one unit.
func (t *trial) compareLong(head int, unit string) finding {
	base, other := result.Pairs(t.counted, head, unit)
	if len(base) < roundsBeforeLong || unit == metric.Throughput {
		return passed
	}
	floor := metric.Of(unit).Floor
	short := logRatio(stats.Mean(base), stats.Mean(other), floor)
	doubt := stats.LogRatio(base, other).Error
	allowed := max(t.Rules.Tolerance, math.Abs(short)/10)
	switch spread := doubt * math.Sqrt(float64(len(base))); {
	case !(spread > 0):
	case floor > 0:
		// A pool that is filled again in some samples spreads them, and shifts their mean.
		allowed = max(allowed, min(spread/2, 0.06)) + 3*doubt
	case t.plan.method == result.Shared:
		// A cost that only some short samples catch is itself a cause of doubt.
		// And waits for the collector differ even between long rounds.
		allowed += min(doubt, allowed*2/3) + t.plan.missed/4
	default:
		allowed = max(allowed, min(spread/2, 0.06)) + doubt
	}
	// In bytes and allocations, a few strays from the runtime make wild ratios.
	// They are nothing to dispute unless the short rounds claim a change.
	difference := stats.Difference(base, other)
	claimed := floor == 0 || math.Abs(difference.Value) > max(floor, difference.Margin(0.01))
	if (stats.Mean(base)+stats.Mean(other))*float64(t.counted[0].Samples[0].N) < 2*metric.Of(unit).Strays() {
		allowed = max(allowed, math.Abs(short)/2) // they may blur its size, too
	}

	// One stall can throw the mean off for a while, which more short rounds will mend.
	ratios := make([]float64, len(base))
	for i := range base {
		ratios[i] = logRatio(base[i], other[i], floor)
	}
	typical := stats.Median(ratios)
	stalled := math.Abs(typical-short) > allowed

	var departures []float64
	for _, r := range t.long {
		b, okBase := longValue(r, 0, head, unit)
		h, okHead := longValue(r, head, 0, unit)
		departure := logRatio(b, h, floor) - short
		departures = append(departures, departure)
		if !okBase || !okHead || !(math.Abs(departure) > allowed) || departure*departures[0] < 0 ||
			stalled && math.Abs(departure+short-typical) < t.Rules.Tolerance ||
			!claimed && math.Abs(h-b)*float64(r.Samples[0].N) < metric.Of(unit).Strays() {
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

// longValue returns a side's value from a long round. On a shared core the time there
// includes sleep, since a rare wait is among the things that it looks for. Time that
// the host stole looks like sleep, and may have fallen on this side and not the other.
func longValue(r result.Round, side, other int, unit string) (float64, bool) {
	s := r.Samples[side]
	if unit != metric.Time || r.Method != result.Shared {
		return r.Value(side, unit)
	}
	common := min(s.Asleep(), r.Samples[other].Asleep())
	stolen := time.Duration(float64(r.Stolen) * float64(s.Wall) / float64(max(s.Total, s.Wall))) // while the timer ran
	asleep := max(s.Asleep()-max(stolen-2*common, 0), common)
	return (s.Running + asleep).Seconds() / float64(s.N), true
}

// logRatio returns log(head/base), with values under floor taken as floor.
func logRatio(base, head, floor float64) float64 {
	return math.Log(max(head, floor) / max(base, floor))
}
