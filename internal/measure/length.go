package measure

import (
	"context"
	"math"
	"slices"
	"time"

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
	goTest        goTestRun // the size of a long round, once one has been taken
	countedAtLong int       // how many rounds had been counted at the last long one
	deferred      bool      // the next may wait, unless the trial could end without it
	full          bool      // the long rounds won, and counted ones now have their size

	// needsSpareCore says that a long round in which the sides collected is being repeated. Where
	// every core is busy, one side's collector may wait longer than another's for a whole run.
	needsSpareCore bool
}

// Long rounds win once leastLong disagree by much the same amount, or mostLong disagree at all.
const leastLong, mostLong = 3, 6

// mostRoundsBeforeLong bounds the counted rounds that are in vain if the long rounds win by far.
const mostRoundsBeforeLong = 8

// longCharge divides the budget to give the most that a long round takes from it.
// Those rounds are not optional, and must not leave too little for the samples.
// A service's is the exception: it is so long that it would add much to the whole.
const longCharge, longStartCharge = 20, 4

// mostForLong returns the most that one long round takes from the budget.
func (t *trial) mostForLong() time.Duration {
	if t.group.Sized {
		return t.Budget / longStartCharge
	}
	return t.Budget / longCharge
}

// lengthInDoubt reports whether the short samples still need a long round.
func (t *trial) lengthInDoubt() bool {
	return t.needsLongRounds() && (len(t.Long) == 0 || t.Size.Disputed)
}

// needsLongRounds reports whether samples are shorter than a long round's, and the user did not fix their size.
func (t *trial) needsLongRounds() bool {
	switch {
	case t.Length > 0 || t.Iterations > 0 || t.full:
		return false
	case t.group.Sized:
		return t.startsAreShort()
	}
	return t.Can.GoTest && !t.samplesCoverGoTest()
}

// samplesCoverGoTest reports whether a sample has the iterations of a go test run anyway.
func (t *trial) samplesCoverGoTest() bool {
	if t.traits().OwnCount {
		return t.Size.Length >= t.goTestGoal()
	}
	return t.Size.Pace.Iterations(t.Size.Length) >= max(t.Size.Pace.Iterations(overshoot(t.goTestGoal())), t.Benchmark.Late)
}

// longIsDue reports whether the next step is a long round. They alternate with counted ones.
func (t *trial) longIsDue() bool {
	counted := len(t.Counted) >= method.FewestForCheck && len(t.Counted) > t.countedAtLong
	return t.piloted && counted && !t.deferred && t.lengthInDoubt()
}

// longCollected reports whether the base collected garbage in the last long round.
func (t *trial) longCollected() bool {
	return len(t.Long) > 0 && t.Long[len(t.Long)-1].Samples[0].Collections > 0
}

// longRound takes a round that checks the short ones.
func (t *trial) longRound(ctx context.Context) error {
	t.shuffle()
	if t.goTest.n == 0 && !t.group.Sized {
		t.goTest = t.sizeGoTest()
	}
	if t.startsUnevenly() {
		t.goTest.cold = true
		t.useLongerSamples(true)
		return nil
	}
	round, err := t.method.Round(ctx, &t.Trial, t.longWork(result.Long, 1))
	if err != nil {
		return err
	}
	t.Long = append(t.Long, round)
	t.countedAtLong = len(t.Counted)
	t.checkLength()
	return nil
}

// longWork returns that of a round of a long one's size, times a stretch.
func (t *trial) longWork(role result.Role, stretch float64) method.Work {
	if t.group.Sized {
		return t.longStartWork(role, stretch)
	}
	return t.goTestWork(role, stretch)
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
	if len(t.Long) == 0 {
		// If the method fails a check that is still open, a long round would have been in vain.
		open, _ := t.method.Pending(&t.Trial)
		t.deferred = open && len(t.Counted) < mostRoundsBeforeLong
		return
	}
	inflation := t.memoryInflation()
	sure := len(t.Counted) >= method.FewestForCheck || inflation > mostDiluted
	if inflation > mostInflation && sure && !t.group.Sized {
		t.useLongerSamples(inflation > mostDiluted)
		return
	}
	worst := t.compareLongRounds(1)
	t.Size.Disputed = worst == method.Open
	// The short rounds are as likely to be at fault, and will mend that at no extra cost.
	few := len(t.Counted) < mostRoundsBeforeLong
	wouldLeaveOthers := t.phase() == besideOthers && t.longCollected()
	t.deferred = t.Size.Disputed && (few || wouldLeaveOthers || t.compareLongRounds(grossDeparture) == method.Passed)
	switch distorts := t.traits().Distorts; {
	case t.group.Sized && t.longStartsWin():
		t.useLongStarts()
	case worst != method.Failed:
	case distorts != "":
		long := t.Long
		t.fallBack(distorts)
		t.Long = long // they tell whether its length was to blame too
	default:
		t.useLongerSamples(slices.ContainsFunc(t.Heads(), t.mostlyMissed))
	}
}

// grossDeparture is how many times the allowed departure is too much for chance.
const grossDeparture = 2

// compareLongRounds compares them with the short ones in every unit, allowing slack times the usual departure.
func (t *trial) compareLongRounds(slack float64) (worst method.Finding) {
	for _, unit := range result.Units(t.Long) {
		if t.single() {
			worst = max(worst, t.compareLongSingle(metric.Of(unit)))
		}
	}
	for _, head := range t.Heads() {
		worst = max(worst, t.compareLongHead(head, slack))
	}
	return worst
}

// compareLongHead does so for one head.
func (t *trial) compareLongHead(head int, slack float64) (worst method.Finding) {
	if t.group.Sized {
		return t.compareLongStarts(head, slack)
	}
	for _, unit := range result.Units(t.Long) {
		worst = max(worst, t.compareLong(t.Counted, t.Long, head, metric.Of(unit), slack))
	}
	return worst
}

// useLongerSamples lengthens the samples: to the size of a long round if full is set, or nothing less would do.
func (t *trial) useLongerSamples(full bool) {
	long := t.Long
	t.Size.Length *= lengthening
	t.full = full || t.Size.Length > t.Size.Long/2 || t.single()
	if t.full {
		t.Size.Length, long = t.goTestGoal(), nil
	}
	t.Size.Checked = t.needsLongRounds()
	if unsound := t.method.Lengthen(&t.Trial); unsound != "" {
		t.untried = nil // no other pilot would see what only long runs show
		t.fallBack(unsound)
	} else {
		t.recount("")
	}
	t.Long = long // they can check the new samples too
}

// mostlyMissed reports whether the short rounds show under leastCaught of the change in a
// head's time that the long ones do, or the long ones show none.
func (t *trial) mostlyMissed(head int) bool {
	long := stats.LogRatio(result.Pairs(t.Long, head, metric.Time)).Value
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
			long := stats.Mean(result.Values(t.Long, side, m.Unit))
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
