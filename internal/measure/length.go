package measure

import (
	"context"
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/measure/size"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// A lengthCheck guards against short samples, which can miss a cost that comes seldom and
// magnify one that comes once. No benchmark is settled before a long round, which has all the
// iterations of a default go test run, has agreed with them. One that disagrees may be chance,
// so more are taken while they all do.
type lengthCheck struct {
	goTest        goTestRun      // the size of a long round, once one has been taken
	long          []result.Round // since counting last began
	countedAtLong int            // how many rounds had been counted at the last of those
	full          bool           // the long rounds won, and counted ones now have their size
}

// Long rounds win once leastLong disagree by much the same amount, or mostLong disagree at all.
const leastLong, mostLong = 3, 6

// longCharge divides the budget to give the most that a long round takes from it.
// Those rounds are not optional, and must not leave too little for the samples.
const longCharge = 20

// lengthInDoubt reports whether the short samples still need a long round.
func (t *trial) lengthInDoubt() bool {
	if t.Length > 0 || t.Iterations > 0 || !t.Can.GoTest || t.full || t.samplesCoverGoTest() {
		return false
	}
	return len(t.long) == 0 || t.Size.Disputed
}

// samplesCoverGoTest reports whether a sample has the iterations of a go test run anyway.
func (t *trial) samplesCoverGoTest() bool {
	if t.traits().OwnCount {
		return t.Size.Length >= t.goTestGoal()
	}
	return t.Size.Pace.Iterations(t.Size.Length) >= t.Size.Pace.Iterations(overshoot(t.goTestGoal()))
}

// longIsDue reports whether the next step is a long round. They alternate with counted ones.
func (t *trial) longIsDue() bool {
	return t.piloted && len(t.Counted) >= method.FewestForCheck && len(t.Counted) > t.countedAtLong && t.lengthInDoubt()
}

// longRound takes a round that checks the short ones.
func (t *trial) longRound(ctx context.Context) error {
	t.shuffle()
	if t.goTest.n == 0 {
		t.goTest = t.sizeGoTest()
	}
	if t.startsUnevenly() {
		t.goTest.cold = true
		t.useLongerSamples(true)
		return nil
	}
	round, err := t.method.Round(ctx, &t.Trial, t.goTestWork(result.Long, 1))
	if err != nil {
		return err
	}
	t.long = append(t.long, round)
	t.countedAtLong = len(t.Counted)
	t.checkLength()
	return nil
}

// Samples that are lengthening times as long catch nearly all of a cost that short ones catch
// leastCaught of, and bring an inflation of mostDiluted down to half of what is allowed.
const (
	lengthening = 5
	leastCaught = 0.4
	mostDiluted = 1 + lengthening*(mostInflation-1)/2
)

// checkLength judges the long rounds so far, and lengthens the samples if they win.
// Agreement is not final: more short rounds can show it to have been loose.
func (t *trial) checkLength() {
	if len(t.long) == 0 {
		return
	}
	if inflation := t.memoryInflation(); inflation > mostInflation {
		t.useLongerSamples(inflation > mostDiluted)
		return
	}
	worst := method.Passed
	for _, unit := range result.Units(t.long) {
		if t.single() {
			worst = max(worst, t.compareLongSingle(metric.Of(unit)))
		}
		for _, head := range t.Heads() {
			worst = max(worst, t.compareLong(head, metric.Of(unit)))
		}
	}
	t.Size.Disputed = worst == method.Open
	if worst == method.Failed {
		t.useLongerSamples(slices.ContainsFunc(t.Heads(), t.mostlyMissed))
	}
}

// useLongerSamples lengthens the samples: to the size of a long round if full is set, or nothing less would do.
func (t *trial) useLongerSamples(full bool) {
	long := t.long
	t.Size.Length *= lengthening
	t.full = full || t.Size.Length > t.Size.Long/2 || t.single()
	if t.full {
		t.Size.Length, long = t.goTestGoal(), nil
	}
	if unsound := t.method.Lengthen(&t.Trial, t.long); unsound != "" {
		t.useTurns(unsound)
	} else {
		t.recount("")
	}
	t.long = long // they can check the new samples too
}

// mostlyMissed reports whether the short rounds show under leastCaught of the change in a
// head's time that the long ones do, or the long ones show none.
func (t *trial) mostlyMissed(head int) bool {
	long := stats.LogRatio(result.Pairs(t.long, head, metric.Time)).Value
	return math.Abs(long) < t.Tolerance || !(t.Change(head)/long > leastCaught)
}

// mostInflation is how many times the long rounds' bytes or allocations the short ones may
// show. A slice or a map that grows as the benchmark runs makes them differ by less.
const mostInflation = 1.15

// memoryInflation returns the most times that any side's short samples magnify what it allocates
// once in each, as it does to refill a pool. Both sides may, so their ratio need not show it.
// These counts are exact, and one long round is proof.
func (t *trial) memoryInflation() (most float64) {
	for _, side := range t.Sides() {
		iterations := stats.Mean(result.Each(t.Counted, func(r result.Round) float64 { return float64(r.Samples[side].N) }))
		for _, m := range []metric.Metric{metric.Of(metric.Bytes), metric.Of(metric.Allocs)} {
			short := stats.Mean(result.Values(t.Counted, side, m.Unit))
			long := stats.Mean(result.Values(t.long, side, m.Unit))
			if excess := short - long; excess > m.Floor && excess*iterations > m.Strays() {
				most = max(most, short/long)
			}
		}
	}
	return most
}

// startsUnevenly reports whether the warm-up hides a cost that one side has and the other
// lacks. Go test times a b.Loop from its first iteration, and so meets whatever that sets up.
func (t *trial) startsUnevenly() bool {
	startCost := func(s *result.Sample) float64 {
		return s.Loop.EarlierTime.Seconds() - float64(s.Loop.EarlierN)*ownTime(s)
	}
	for _, head := range t.Heads() {
		extra := result.Each(t.Counted, func(r result.Round) float64 { return startCost(r.Samples[head]) - startCost(r.Samples[0]) })
		allowed := max(t.Tolerance/2, math.Abs(t.Change(head))/harmlessDivisor) * size.GoTestLength.Seconds()
		if slices.Min(extra) > allowed || slices.Max(extra) < -allowed {
			return true
		}
	}
	return false
}
