package measure

import (
	"context"
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// Sides that evict each other's data from the cache, or do chores by the wall clock,
// use more CPU time when sharing a core, and seldom by the same factor. So some
// shared rounds are repeated with each side alone. A check that the first have left
// open met a noisy machine, and gets several tries after each round, since a try
// costs less than a round does. It ends after mostAlone rounds, or after half as many
// that had mostTries in all.
const mostAlone, mostTries, mostTriesAtOnce = 16, 24, 9

// leastAlone returns the fewest rounds to repeat: all up to the first look, unless they are long.
func (t *trial) leastAlone() int {
	if t.plan.length > 2*t.shortLength() {
		return roundsBeforeLong
	}
	return stats.FirstLook
}

// A repeat is a shared round, and the same again with each side alone.
type repeat struct {
	shared result.Round
	alone  []result.Round
}

// sharingInDoubt reports whether more rounds must be repeated alone. Between sides
// that hold little data, sharing can magnify a change but hardly hide one, and a
// small change is beyond what rounds alone could confirm.
func (t *trial) sharingInDoubt() bool {
	if t.plan.method != result.Shared || t.sharingChecked {
		return false
	}
	return !t.plan.light || slices.ContainsFunc(t.sides()[1:], t.changedMuch)
}

func (t *trial) changedMuch(head int) bool { return math.Abs(t.change(head)) > 2*t.Rules.Tolerance }

// repeatAlone takes a shared round again with each side alone.
func (t *trial) repeatAlone(ctx context.Context, c *crew, shared result.Round, request result.Request) error {
	skewed := func(head int) bool { return !t.agreesAlone(head) }
	for try := 1; ; try++ {
		alone, err := t.take(ctx, c, result.Alone, result.Turns, request)
		if err != nil {
			return err
		}
		if try == 1 {
			t.alone = append(t.alone, repeat{shared: shared})
		}
		r := &t.alone[len(t.alone)-1]
		r.alone = append(r.alone, alone)
		if len(t.alone) < t.leastAlone() || request.Expect > 2*t.shortLength() || t.plan.disputed || try == mostTriesAtOnce ||
			len(t.tries()) >= mostTries || !slices.ContainsFunc(t.sides()[1:], skewed) {
			return nil
		}
		t.order = slices.Clone(t.order)
		slices.Reverse(t.order)
	}
}

func (t *trial) tries() (tries []result.Round) {
	for _, r := range t.alone {
		tries = append(tries, r.alone...)
	}
	return tries
}

// skewLimits returns how far a head's change may differ between sharing and running
// alone: what is harmless however sure, and what is near enough. A change that is
// about to be reported must be confirmed more closely.
func (t *trial) skewLimits(head int) (harmless, enough float64) {
	if !t.changedMuch(head) {
		return 0.06, 0.06
	}
	change := math.Abs(t.change(head))
	enough = change / 5
	if len(t.alone) < stats.FirstLook {
		enough = change / 6
	}
	return max(0.01, change/10), max(0.025, enough)
}

// excess returns how much larger sharing shows a head's change to be than all tries
// together do, and the error of that.
func (t *trial) excess(head int) (excess, doubt float64) {
	alone := stats.MedianOf(each(t.tries(), func(r result.Round) float64 { return logTime(r, head) - logTime(r, 0) }))
	shared := stats.LogRatio(result.Pairs(t.counted, head, metric.Time))
	return math.Copysign(1, shared.Value) * (shared.Value - alone.Value), math.Hypot(alone.Error, shared.Error)
}

// agreesAlone reports whether the tries show about the change that sharing does.
func (t *trial) agreesAlone(head int) bool {
	excess, doubt := t.excess(head)
	_, enough := t.skewLimits(head)
	if !t.changedMuch(head) {
		return math.Abs(excess)+doubt <= enough
	}
	// Sharing magnifies a change far more often than it shrinks one.
	return excess+1.4*doubt <= enough && -excess <= enough
}

const differsAlone = "its CPU time differs between running alone and sharing a core"

// differsAlone is the last word on a check that is still open when no more tries can be had.
func (t *trial) differsAlone(head int) bool {
	if len(t.alone) < roundsBeforeLong {
		return false
	}
	excess, doubt := t.excess(head)
	_, enough := t.skewLimits(head)
	return math.Abs(excess) > max(enough, 2.5*doubt)
}

// compareAlone compares the shared rounds with their repeats. Until the last time, only whole
// rounds count against sharing, since the tries of one have its process in common.
func (t *trial) compareAlone(head int) finding {
	if len(t.alone) < t.leastAlone() {
		return open
	}
	var base, other, skew []float64
	for _, r := range t.alone {
		slowdown := func(side int, alone result.Round) float64 { return logTime(r.shared, side) - logTime(alone, side) }
		typical := func(of func(result.Round) float64) float64 { return stats.Median(each(r.alone, of)) }
		base = append(base, typical(func(a result.Round) float64 { return slowdown(0, a) }))
		other = append(other, typical(func(a result.Round) float64 { return slowdown(head, a) }))
		skew = append(skew, typical(func(a result.Round) float64 { return slowdown(head, a) - slowdown(0, a) }))
	}
	harmless, enough := t.skewLimits(head)
	last := len(t.alone) >= mostAlone || len(t.alone) >= mostAlone/2 && len(t.tries()) >= mostTries
	skewed := open
	switch {
	case weigh(skew, harmless, enough, false) == failed, last && t.differsAlone(head):
		skewed = failed
	case last, t.agreesAlone(head):
		skewed = passed
	}
	const maySlow = 0.12
	slowed := max(weigh(base, maySlow, maySlow, last), weigh(other, maySlow, maySlow, last))
	if slowed == open && t.plan.light {
		slowed = passed // the machine's own swings are the likelier cause
	}
	return max(skewed, slowed)
}

// weigh fails if the typical one of xs is surely further from zero than is
// harmless, and passes if it is probably near enough. The last time, it must do one or the other.
func weigh(xs []float64, harmless, enough float64, last bool) finding {
	e := stats.MedianOf(xs)
	size := math.Abs(e.Value)
	if e.N < mostAlone/2 && !last {
		harmless = 2 * enough // so few can lie close together by chance
	}
	switch {
	case size > harmless+e.Margin(0.005), last && size > max(enough, e.Margin(0.05)):
		return failed
	case size+e.Error <= enough, last:
		return passed
	}
	return open
}

func logTime(r result.Round, side int) float64 {
	seconds, _ := r.Value(side, metric.Time)
	return math.Log(seconds)
}
