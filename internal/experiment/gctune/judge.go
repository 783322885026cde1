package gctune

import (
	"cmp"
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
)

// A Verdict is what the trials add up to.
type Verdict string

// The verdicts.
const (
	// Recommended: Best fits, and was shown faster than the default if that fits. It
	// was shown faster than every cheaper setting too, or else is the cheapest to gain.
	Recommended Verdict = "recommended"
	// KeepDefault: the default, which is Best, fits, and nothing that fits gains Worthwhile.
	KeepDefault Verdict = "default"
	// Unsure: Best is the likeliest to gain, but was not shown to.
	Unsure Verdict = "unsure"
	// NothingFits: Best has the lowest peak, which is over the cap.
	NothingFits Verdict = "nothing-fits"
)

const (
	// Worthwhile is the gain below which the collector's settings do not matter.
	Worthwhile = 0.05
	// leastGain is the smallest estimate that is worth any memory, however certain.
	leastGain = 0.02
	alpha     = 0.05
)

// An Interval is an estimate and its bounds.
type Interval struct{ Value, Low, High float64 }

// Fits reports whether t's peak is within the cap.
func (r *Result) Fits(t *Trial) bool { return r.Cap == 0 || t.Peak <= r.Cap }

// eligible reports whether t could be recommended.
func (r *Result) eligible(t *Trial) bool { return t.State == Measured && r.Fits(t) }

// Default returns the trial of the default setting.
func (r *Result) Default() *Trial {
	return r.Trials[slices.IndexFunc(r.Trials, func(t *Trial) bool { return t.Setting == defaultSetting() })]
}

// change estimates head's time over base's, less one.
//
// The confidence is divided among the settings, not among their pairs. Whatever is
// recommended has beaten the default, and one that must win all its comparisons does
// so wrongly no more often than it wins any one of them.
func (r *Result) change(base, head *Trial) Interval {
	others := 0
	for _, t := range r.Trials {
		if t.timed() && t.Setting != defaultSetting() {
			others++
		}
	}
	rounds := min(len(base.Times), len(head.Times))
	e := stats.LogRatio(base.Times[:rounds], head.Times[:rounds])
	margin := e.Margin(alpha / float64(max(others, 1)))
	return Interval{math.Expm1(e.Value), math.Expm1(e.Value - margin), math.Expm1(e.Value + margin)}
}

func (r *Result) beats(t, other *Trial) bool {
	c := r.change(other, t)
	return c.High < 0 && c.Value <= -leastGain
}

// judge fills in the intervals and the verdict.
func (r *Result) judge() {
	base := r.Default()
	var timed []*Trial
	for _, t := range r.Trials {
		if !t.timed() {
			continue
		}
		mean := stats.MeanOf(t.Times)
		margin := mean.Margin(alpha)
		t.Time, t.Change = Interval{mean.Value, max(mean.Value-margin, 0), mean.Value + margin}, r.change(base, t)
		timed = append(timed, t)
	}
	slices.SortStableFunc(timed, func(a, b *Trial) int { return cmp.Compare(a.Peak, b.Peak) })
	fitting := slices.DeleteFunc(slices.Clone(timed), func(t *Trial) bool { return !r.eligible(t) })

	// wins reports whether t was shown to beat the default and all that is cheaper.
	wins := func(t *Trial) bool {
		return !slices.ContainsFunc(fitting, func(other *Trial) bool {
			return other != t && (other.Peak <= t.Peak || other == base) && !r.beats(t, other)
		})
	}
	// With a default that collects too seldom to judge, nothing is shown to beat it.
	judgeable := base.State == Measured || !r.Fits(base)
	for _, t := range slices.Backward(fitting) {
		if judgeable && t != base && wins(t) {
			r.Verdict, r.Best = Recommended, t
			return
		}
	}

	// Among gains that cannot be told apart, memory decides.
	for _, t := range fitting {
		if base.State == Measured && r.beats(t, base) {
			r.Verdict, r.Best = Recommended, t
			return
		}
	}

	mayGain := slices.DeleteFunc(slices.Clone(timed), func(t *Trial) bool { return !r.Fits(t) || t == base || t.Change.Low > -Worthwhile })
	switch {
	case !r.Fits(timed[0]):
		r.Verdict, r.Best = NothingFits, timed[0]
	case !r.Fits(base):
		r.Verdict, r.Best = Unsure, timed[0]
	case len(mayGain) == 0:
		r.Verdict, r.Best = KeepDefault, base
	default:
		r.Verdict, r.Best = Unsure, slices.MinFunc(mayGain, func(a, b *Trial) int { return cmp.Compare(a.Change.High, b.Change.High) })
	}
}
