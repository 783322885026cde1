package chart

import (
	"math"
	"slices"
)

// Values stay within these sizes, so that no arithmetic on them overflows.
const (
	huge = 1e150
	tiny = 1e-150
)

// A ruler is an Axis fitted to data and to the page. Its range is in steps: the
// values after the scale's transformation, which are evenly spaced.
type ruler struct {
	Axis
	low, high float64 // steps
	from, to  float64 // the pixels of low and high
	whole     bool    // every value is a whole number
	deepest   float64 // on a Tail, the step of the fraction 1, if the data has it
}

// fit returns a ruler that spans the values.
func fit(a Axis, values [][]float64) *ruler {
	r := &ruler{Axis: a, low: math.Inf(1), high: math.Inf(-1), whole: true}
	var complete bool
	for _, list := range values {
		for _, v := range list {
			if a.Scale == Tail && v == 1 {
				complete = true
			} else if s := r.step(v); !math.IsNaN(s) {
				r.low, r.high = min(r.low, s), max(r.high, s)
				r.whole = r.whole && v == math.Trunc(v)
			}
		}
	}
	switch {
	case a.Scale == Tail:
		r.low, r.high = 0, max(r.high, 1)
		if complete {
			r.high += max(0.3, r.high/8)
			r.deepest = r.high
		}
		return r
	case a.Names != nil:
		r.low, r.high = -0.5, max(float64(len(a.Names)), 1)-0.5
		return r
	case r.low > r.high && a.Scale == Log:
		a.Scale = Linear
		return fit(a, values)
	case r.low > r.high:
		r.low, r.high = 0, 1
	}
	if end := r.step(a.Max); a.Max != 0 && end >= r.low {
		r.high = min(r.high, end)
	}
	if end := r.step(a.Min); a.Min != 0 && end <= r.high {
		r.low = max(r.low, end)
	}
	if a.Zero && a.Scale == Linear || a.Unit == Change {
		r.low, r.high = min(r.low, 0), max(r.high, 0)
	}
	r.open()
	return r
}

// open gives room to a range whose ends cannot be told apart.
func (r *ruler) open() {
	size := max(math.Abs(r.low), math.Abs(r.high))
	if r.Scale == Log {
		size = max(size, 1)
	}
	switch {
	case r.high-r.low > max(size*1e-9, tiny):
	case r.Unit == Change:
		r.low, r.high = -0.01, 0.01
	case r.Scale == Log:
		r.low, r.high = r.low-0.3, r.high+0.3
	case size <= tiny:
		r.low, r.high = 0, 1
	case r.whole && size < 10:
		r.low, r.high = r.low-1, r.high+1
	default:
		r.low, r.high = r.low-size/10, r.high+size/10
	}
}

// pad keeps the data off the ends of the ruler, but for an end at zero.
func (r *ruler) pad(share float64) {
	room := (r.high - r.low) * share
	if r.Names != nil {
		room = max(room/4-0.5, 0) // there is half a step already
	}
	if r.Scale == Tail {
		return
	}
	if r.Scale == Linear && r.Unit != Change && r.low >= 0 {
		r.low = max(r.low-room, 0)
	} else {
		r.low -= room
	}
	r.high += room
}

// step transforms a value. It returns NaN for one that has no place.
func (r *ruler) step(v float64) float64 {
	switch {
	case !(math.Abs(v) <= huge):
	case r.Scale == Tail && v == 1:
		return r.deepest
	case r.Scale == Tail:
		if v >= 0 && v < 1 {
			return -math.Log10(1 - v)
		}
	case r.Scale != Log:
		return v
	case r.Unit == Change:
		if v > -1 {
			return math.Log10(1 + v)
		}
	case v >= tiny:
		return math.Log10(v)
	}
	return math.NaN()
}

// pixel places a value, on the edge if it lies beyond. It returns NaN for one
// that has no place.
func (r *ruler) pixel(v float64) float64 {
	return r.from + (r.to-r.from)*min(max((r.step(v)-r.low)/(r.high-r.low), 0), 1)
}

// bound places the end of an interval, which may be endless.
func (r *ruler) bound(v float64) float64 {
	switch p := r.pixel(v); {
	case !math.IsNaN(p) || math.IsNaN(v):
		return p
	case v > 1:
		return r.to
	}
	return r.from
}

// beyond reports whether a value lies outside the ruler's range.
func (r *ruler) beyond(v float64) bool {
	s := r.step(v)
	return !(s >= r.low && s <= r.high)
}

// rulers fits both axes of c to its series.
func rulers(c Chart) (x, y *ruler) {
	var xs, ys [][]float64
	for _, s := range c.Series {
		if s.X == nil && len(s.Y) > 0 {
			xs = append(xs, []float64{1, float64(len(s.Y))})
		}
		xs, ys = append(xs, s.X[:s.lenX()]), append(ys, s.Y[:s.len()], s.Low, s.High)
		c.Y.Zero = c.Y.Zero || s.Style == Area
	}
	x, y = fit(c.X, xs), fit(c.Y, ys)
	y.pad(0.06)
	if slices.ContainsFunc(c.Series, func(s Series) bool { return s.Style == Points || s.Style == MarkedLine }) {
		x.pad(0.04)
	}
	return x, y
}

// len returns the number of points that have both coordinates.
func (s Series) len() int {
	if s.X == nil {
		return len(s.Y)
	}
	return s.lenX()
}

func (s Series) lenX() int { return min(len(s.X), len(s.Y)) }

func (s Series) x(i int) float64 {
	if s.X == nil {
		return float64(i + 1)
	}
	return s.X[i]
}
