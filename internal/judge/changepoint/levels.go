package changepoint

import (
	"cmp"
	"math"
	"slices"
)

// Margins of squared error, in variances of the noise.
const (
	plausible = 9 // a fit that is no worse than the best by this much may be the truth
	briefRamp = 3 // and a ramp over no more points than this is a step
)

// Levels returns, in order, the changes in a series whose points each have an error
// of their own, as ratios to one reference do.
//
// It pulls outliers in, and then cuts the series at sharp steps, the largest first.
// In what lies between those it fits ramps, which find drift and faint steps.
func Levels(points []Point, rules Rules) []Change {
	if len(points) < 3 {
		return nil
	}
	s := newSeries(points, rules)
	whole := window{0, len(points)}
	stretches := []window{whole}
	for reach := s.support; reach < len(points); reach *= 2 {
		var next []window
		for _, w := range stretches {
			next = s.cut(next, w, reach)
		}
		stretches = next
	}
	var ramps []ramp
	for _, w := range stretches {
		if w.lo > 0 {
			ramps = append(ramps, ramp{a: w.lo - 1, b: w.lo})
		}
		ramps = s.ramps(ramps, w)
	}

	var changes []Change
	for i, r := range ramps {
		w := whole
		if i > 0 {
			w.lo = ramps[i-1].b
		}
		if i+1 < len(ramps) {
			w.hi = ramps[i+1].a + 1
		}
		r = s.fit(w, r.a, r.b)
		if s.large(r) {
			changes = append(changes, s.change(w, r))
		}
	}
	return s.withHints(changes)
}

// cut appends the parts of w between the sharp steps that show within reach of themselves.
func (s *series) cut(parts []window, w window, reach int) []window {
	around := func(b int) window { return window{max(w.lo, b-reach), min(w.hi, b+reach)} }
	var candidates []ramp
	for b := w.lo + s.support; b <= w.hi-s.support; b++ {
		near := around(b)
		if step := s.fit(near, b-1, b); s.certain(step) && step.gain-s.line(near).gain > s.threshold/2 {
			candidates = append(candidates, step)
		}
	}
	slices.SortStableFunc(candidates, func(a, b ramp) int { return cmp.Compare(b.gain, a.gain) })
	for len(candidates) > 0 {
		step, near := candidates[0], around(candidates[0].b)
		if s.supported(near, step) && s.bestRamp(near).gain-step.gain < plausible {
			return s.cut(s.cut(parts, window{w.lo, step.b}, reach), window{step.b, w.hi}, reach)
		}
		candidates = slices.DeleteFunc(candidates, func(other ramp) bool { return max(other.b-step.b, step.b-other.b) <= reach/2 })
	}
	return append(parts, w)
}

// ramps appends the changes in a window that has no sharp step.
func (s *series) ramps(found []ramp, w window) []ramp {
	if w.hi-w.lo < 3 {
		return found
	}
	best := s.bestRamp(w)
	if !s.certain(best) {
		return found
	}
	// A step blames few commits, so it must fit clearly better than a line.
	line := s.line(w)
	if step := s.bestStep(w); best.gain-step.gain < plausible && step.gain-line.gain > plausible {
		best = step
	} else if best.gain-line.gain < plausible {
		best = line
	}
	found = append(s.ramps(found, window{w.lo, best.a + 1}), best)
	return s.ramps(found, window{best.b, w.hi})
}

func (s *series) certain(r ramp) bool { return r.gain > s.threshold && s.large(r) }

func (s *series) large(r ramp) bool { return math.Abs(r.to-r.from) >= s.least }

// supported reports whether each side of a ramp has more points at its own level
// than a run of outliers would.
func (s *series) supported(w window, r ramp) bool {
	middle := s.value((r.from + r.to) / 2)
	var before, after int
	for i := w.lo; i < w.hi; i++ {
		vote := -1
		if (s.points[i].Value > middle) == (r.to > r.from) {
			vote = 1
		}
		if s.points[i].Fixed && vote > 0 {
			vote = s.support
		}
		if 2*i <= r.a+r.b {
			before -= vote
		} else {
			after += vote
		}
	}
	return min(before, after) >= s.support
}

func (s *series) change(w window, r ramp) Change {
	c := Change{Kind: Step, After: r.a, By: r.b, From: s.value(r.from), To: s.value(r.to)}
	switch after, by := s.locate(w, c.From, c.To); {
	case r.b-r.a == 1:
		c.After, c.By = after, by
	case r.b-r.a <= briefRamp:
		c.After, c.By = min(r.a, after), max(r.b, by)
	default:
		c.Kind = Drift
	}
	if !s.supported(w, r) {
		c.Kind = Hint
	}
	return c
}

// locate returns the span of every place in w where a step may plausibly lie. It
// goes back to the points themselves, since an outlier near a step moves that in a
// running median. A point far from both levels favours neither.
func (s *series) locate(w window, from, to float64) (after, by int) {
	misfit := func(i int, level float64) float64 {
		z := (s.points[i].Value - level) / s.noise
		return 4 * math.Log1p(z*z/3) // as for a t distribution on 3 degrees of freedom
	}
	costs := make([]float64, w.hi-w.lo-1) // of a step after each point
	for i := 1; i < len(costs); i++ {
		costs[i] = costs[i-1] + misfit(w.lo+i, from) - misfit(w.lo+i, to)
	}
	least := slices.Min(costs)
	after = w.hi
	for i, cost := range costs {
		if cost < least+plausible {
			after, by = min(after, w.lo+i), w.lo+i+1
		}
	}
	return after, by
}
