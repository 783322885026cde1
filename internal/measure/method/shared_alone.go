package method

import (
	"context"
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// Sides that evict each other's data from the cache, or do chores by the wall clock, use
// more CPU time when sharing a core, and seldom by the same factor. So some shared rounds
// are repeated with each side alone. The skew is by how much a head's change differs then.

// The reasons for giving up a shared core that say something of other methods.
const (
	// DiffersAlone holds against any way of interleaving the sides.
	DiffersAlone = "its CPU time differs between running alone and sharing a core"

	// Crowded holds against short slices.
	Crowded = "its sides crowd each other's data out of the cache"
)

// hasTable reports whether the sides hold much data, and no collector sweeps it through the cache anyway.
func (m *SharedCore) hasTable() bool { return !m.small && !m.collects }

// skewReason returns why a side is slower or faster alone.
func (m *SharedCore) skewReason() string {
	if m.hasTable() {
		return Crowded
	}
	return DiffersAlone
}

// A check that the first repeats leave open met a noisy machine, and gets up to mostTriesAtOnce
// tries after each round, since a try costs less than a round does. It ends after mostRepeats
// rounds, or after half as many that had mostTries in all.
const mostRepeats, mostTries, mostTriesAtOnce = 16, 24, 9

// Limits on the skew. Turns are too noisy to confirm a change much more closely.
const (
	// A change under largeTolerances times the tolerance is beyond what turns could confirm.
	// For it the check only guards against a larger one being hidden, by smallChangeSkew.
	largeTolerances = 2
	smallChangeSkew = 0.06

	// A skew of harmlessSkew, or of the change over harmlessDivisor, is no fault however sure.
	harmlessSkew, harmlessDivisor = 0.01, 10

	// One of nearSkew, or of the change over nearDivisor, is near enough. Before the first
	// look, a few repeats may agree by chance, so earlyDivisor holds.
	nearSkew, nearDivisor, earlyDivisor = 0.025, 5, 6

	// Sharing magnifies a change far more often than it shrinks one, so a skew that way must
	// be near enough by magnifiedErrors standard errors.
	magnifiedErrors = 1.4

	// When no more tries can be had, only a skew that is sure at sureAlpha counts against sharing.
	// With mostTries, that is one of sureErrors standard errors.
	sureAlpha, sureErrors = 0.02, 2.5

	// mostSlowdown is how much sharing may slow one side. More shows that they crowd each
	// other, whatever their ratio does.
	mostSlowdown = 0.12

	// The test against sharing follows every repeat and so has a small alpha, but for the last time.
	repeatedAlpha, lastAlpha = 0.005, 0.05
)

// A repeat is a shared round, and the same again with each side alone.
type repeat struct {
	shared result.Round
	tries  []result.Round
}

// inDoubt reports whether more rounds must be repeated alone. Between sides that hold little
// data, sharing can magnify a change but hardly hide one.
func (m *SharedCore) inDoubt(t *Trial) bool {
	large := func(head int) bool { return changedMuch(t, head) }
	return !m.confirmed && (!m.small || slices.ContainsFunc(t.Heads(), large))
}

func changedMuch(t *Trial, head int) bool {
	return math.Abs(t.Change(head)) > largeTolerances*t.Tolerance
}

// A change under slightTolerances times the tolerance needs most of the budget for its counted
// rounds. So after the first few, rounds with long samples are repeated only once in roundsPerRepeat.
const slightTolerances, roundsPerRepeat = 6, 3

func changedGreatly(t *Trial, head int) bool {
	return math.Abs(t.Change(head)) >= slightTolerances*t.Tolerance
}

// repeatIsDue reports whether to repeat the last counted round.
func (m *SharedCore) repeatIsDue(t *Trial) bool {
	great := func(head int) bool { return changedGreatly(t, head) }
	sparing := m.lastWasLong(t) && len(m.repeats) >= fewestRepeats(t) && !slices.ContainsFunc(t.Heads(), great)
	return m.inDoubt(t) && (!sparing || len(t.Counted)%roundsPerRepeat == 0)
}

// fewestRepeats returns how many rounds to repeat: all up to the first look, unless they are long.
func fewestRepeats(t *Trial) int {
	if t.Size.Length > 2*t.Size.Short {
		return FewestForCheck
	}
	return stats.FirstLook
}

// repeatAlone takes the last counted round again with each side alone.
func (m *SharedCore) repeatAlone(ctx context.Context, t *Trial) error {
	skewed := func(head int) bool { return !m.agreesAlone(t, head) && !m.futile(t, head) }
	for try := 1; ; try++ {
		alone, err := m.tryAlone(ctx, t)
		if err != nil {
			return err
		}
		if try == 1 {
			m.repeats = append(m.repeats, repeat{shared: t.Counted[len(t.Counted)-1]})
		}
		last := &m.repeats[len(m.repeats)-1]
		last.tries = append(last.tries, alone)

		early := len(m.repeats) < fewestRepeats(t)
		costly := m.lastWasLong(t) || t.Size.Disputed
		exhausted := try == mostTriesAtOnce || len(m.tries()) >= mostTries
		if early || costly || exhausted || !slices.ContainsFunc(t.Heads(), skewed) {
			return nil
		}
		t.Order = slices.Clone(t.Order)
		slices.Reverse(t.Order)
	}
}

// tryAlone takes one try. Whole turns are the noisier the longer they last, so a long try is taken in turns of a short one's length.
func (m *SharedCore) tryAlone(ctx context.Context, t *Trial) (result.Round, error) {
	if t.Can.Freeze && m.lastWasLong(t) {
		return sliced(ctx, t, m.last, t.Size.Short)
	}
	return Turns{}.Round(ctx, t, m.last)
}

func (m *SharedCore) lastWasLong(t *Trial) bool { return m.last.Sample.Expect > 2*t.Size.Short }

func (m *SharedCore) tries() (tries []result.Round) {
	for _, r := range m.repeats {
		tries = append(tries, r.tries...)
	}
	return tries
}

// skewLimits returns the skew that is harmless however sure, and that which is near enough.
func (m *SharedCore) skewLimits(t *Trial, head int) (harmless, near float64) {
	if !changedMuch(t, head) {
		return smallChangeSkew, smallChangeSkew
	}
	change := math.Abs(t.Change(head))
	near = change / nearDivisor
	if len(m.repeats) < stats.FirstLook {
		near = change / earlyDivisor
	}
	return max(harmlessSkew, change/harmlessDivisor), max(nearSkew, near)
}

// excess returns how much larger sharing shows a head's change to be than all tries together
// do, and the standard error of that.
func (m *SharedCore) excess(t *Trial, head int) (excess, standardError float64) {
	alone := stats.MedianOf(result.Each(m.tries(), func(r result.Round) float64 { return logTime(r, head) - logTime(r, 0) }))
	shared := stats.LogRatio(result.Pairs(t.Counted, head, metric.Time))
	return math.Copysign(1, shared.Value) * (shared.Value - alone.Value), math.Hypot(alone.Error, shared.Error)
}

// agreesAlone reports whether the tries show about the change that sharing does.
func (m *SharedCore) agreesAlone(t *Trial, head int) bool {
	excess, standardError := m.excess(t, head)
	_, near := m.skewLimits(t, head)
	if !changedMuch(t, head) {
		return math.Abs(excess)+standardError <= near
	}
	return excess+magnifiedErrors*standardError <= near && -excess <= near
}

// futile reports whether the tries vary so much that all that can be had would not show a change to
// be wholly sharing's doing. That is the worst that it does to sides with little data.
func (m *SharedCore) futile(t *Trial, head int) bool {
	_, standardError := m.excess(t, head)
	atLast := standardError * math.Sqrt(min(float64(len(m.tries()))/mostTries, 1))
	return m.small && sureErrors*atLast > math.Abs(t.Change(head))
}

// mayBeCrowded reports whether sides with a large table show a great change. Sharing often takes a fifth
// off one, and slices measure it sooner than turns could show that it does not.
func (m *SharedCore) mayBeCrowded(t *Trial, head int) bool {
	change := stats.LogRatio(result.Pairs(t.Counted, head, metric.Time))
	return m.hasTable() && change.N > 1 && math.Abs(change.Value)-change.Error >= slightTolerances*t.Tolerance
}

// differsAlone is the last word on a check that is still open when no more tries can be had.
func (m *SharedCore) differsAlone(t *Trial, head int) bool {
	if len(m.repeats) < FewestForCheck {
		return false
	}
	excess, standardError := m.excess(t, head)
	_, near := m.skewLimits(t, head)
	sure := stats.Estimate{Error: standardError, N: len(m.tries())}.Margin(sureAlpha)
	return math.Abs(excess) > max(near, sure)
}

// compareAlone compares the shared rounds with their repeats. Until the last time, only whole
// rounds count against sharing, since the tries of one have its process in common.
func (m *SharedCore) compareAlone(t *Trial, head int) Finding {
	if len(m.repeats) < fewestRepeats(t) {
		return Open
	}
	var baseSlowdowns, headSlowdowns, skews []float64
	for _, r := range m.repeats {
		slowdown := func(side int, alone result.Round) float64 { return logTime(r.shared, side) - logTime(alone, side) }
		typical := func(of func(result.Round) float64) float64 { return stats.Median(result.Each(r.tries, of)) }
		baseSlowdowns = append(baseSlowdowns, typical(func(a result.Round) float64 { return slowdown(0, a) }))
		headSlowdowns = append(headSlowdowns, typical(func(a result.Round) float64 { return slowdown(head, a) }))
		skews = append(skews, typical(func(a result.Round) float64 { return slowdown(head, a) - slowdown(0, a) }))
	}
	harmless, near := m.skewLimits(t, head)
	last := len(m.repeats) >= mostRepeats || len(m.repeats) >= mostRepeats/2 && len(m.tries()) >= mostTries
	last = last || m.futile(t, head)
	skewed := Open
	switch {
	case weigh(skews, harmless, near, false) == Failed, last && m.differsAlone(t, head):
		skewed = Failed
	case last, m.agreesAlone(t, head):
		skewed = Passed
	}
	return max(skewed, m.weighSlowdowns(baseSlowdowns, last), m.weighSlowdowns(headSlowdowns, last))
}

// weighSlowdowns finds whether sharing slows a side too much. Where that is not sure, the likelier cause
// is the machine's own swings. But a table must be shown to be unharmed, and soon: its rounds are slow to set up.
// To be slower alone is no sign of crowding, since a core that was idle between turns can be slow to start.
func (m *SharedCore) weighSlowdowns(slowdowns []float64, last bool) Finding {
	e := stats.MedianOf(slowdowns)
	switch {
	case e.Value > 0 && weigh(slowdowns, mostSlowdown, mostSlowdown, last) == Failed:
		return Failed
	case !m.hasTable(), e.Value+e.Error <= mostSlowdown:
		return Passed
	case e.Value-e.Error > mostSlowdown, e.N >= mostRepeats/2:
		return Failed
	}
	return Open
}

// weigh fails if the median of xs is surely further from zero than is harmless, and passes
// if it is probably near enough. The last time, it must do one or the other.
func weigh(xs []float64, harmless, near float64, last bool) Finding {
	e := stats.MedianOf(xs)
	distance := math.Abs(e.Value)
	if e.N < mostRepeats/2 && !last {
		harmless = 2 * near // so few can lie close together by chance
	}
	switch {
	case distance > harmless+e.Margin(repeatedAlpha), last && distance > max(near, e.Margin(lastAlpha)):
		return Failed
	case distance+e.Error <= near, last:
		return Passed
	}
	return Open
}

func logTime(r result.Round, side int) float64 {
	seconds, _ := r.Value(side, metric.Time)
	return math.Log(seconds)
}
