// Package growth finds how the cost of a benchmark grows with the size of its
// input. Like package compare, it is a pure function of a result.Run.
//
// Real code follows no formula. As its data outgrows each cache, the cost of a
// step rises, often several times over, and no number of samples removes that
// error. So the package answers three questions, each with the caution that it
// needs: which classes fit (Curve.Plausible), whether one is clearly exceeded
// (Curve.Judge), and what another size would cost (Curve.At).
package growth

import (
	"math"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// A Curve is the growth of one family, on one side, in one unit.
type Curve struct {
	Family *Family
	Side   int
	Unit   string
	Points []Point // by size

	Class     Class   // the best fit
	Plausible []Class // those that the data cannot tell from it, and itself, in order

	fitted []Point // the points after the last whose value is zero
	models []model // those of the plausible classes, the best first
}

// A Point is the cost at one size.
type Point struct {
	Size    float64
	Value   float64 // the median of the samples
	Samples int

	noise float64 // the standard error of the logarithm of Value
}

// Fit returns the curves of every family in run, by family, side and unit: one
// for each of time, bytes and allocations that has values at enough sizes.
func Fit(run *result.Run) []*Curve {
	var curves []*Curve
	for _, f := range Families(run.Benchmarks) {
		for side := range run.Sides {
			curves = append(curves, f.fit(side)...)
		}
	}
	return curves
}

func (f *Family) fit(side int) []*Curve {
	var curves []*Curve
	for _, unit := range []string{metric.Time, metric.Bytes, metric.Allocs} {
		c := &Curve{Family: f, Side: side, Unit: unit}
		for _, m := range f.Members {
			if values := result.Values(m.Benchmark.With(result.Counted), side, unit); len(values) > 0 {
				c.Points = append(c.Points, newPoint(m.Size, values, unit))
			}
		}
		if !c.fit() {
			continue
		}
		curves = append(curves, c)
		// Allocating takes time, so memory can settle a doubt about it.
		if time := curves[0]; time.timed() && !c.timed() {
			time.keep(func(m model) bool { return m.class >= c.Plausible[0] })
		}
	}
	return curves
}

func newPoint(size float64, values []float64, unit string) Point {
	e := stats.MedianOf(values)
	p := Point{Size: size, Value: e.Value, Samples: e.N}
	if p.Value <= 0 || p.Value < metric.Of(unit).Floor {
		p.Value = 0
		return p
	}
	if e.N > 1 {
		p.noise = e.Error / e.Value
	}
	if unit == metric.Time {
		// A few samples, or one, may agree by chance.
		p.noise = max(p.noise, 0.06/float64(e.N))
	}
	p.noise = math.Log1p(p.noise)
	return p
}

// Zero reports whether the cost is nothing at the largest size.
func (c *Curve) Zero() bool { return len(c.fitted) == 0 }

// timed reports whether caches have a say in the curve.
func (c *Curve) timed() bool { return c.Unit == metric.Time }

// A Verdict says whether a curve keeps to an expected class.
type Verdict string

// The verdicts.
const (
	Within Verdict = "within" // the best fit is that class or a slower one
	Unsure Verdict = "unsure" // the best fit is faster, by no more than caches or noise could explain
	Faster Verdict = "faster" // clearly
)

// An Excess is a stretch of a curve that grows clearly faster than a class.
type Excess struct {
	From, To Point
	Allowed  float64 // the ratio of their values that the class would give
}

// Judge compares the curve with an expected class. The Excess is the evidence
// for a verdict of Faster.
func (c *Curve) Judge(expected Class) (Verdict, Excess) {
	switch e, exceeded := c.excess(expected); {
	case exceeded:
		return Faster, e
	case c.Class > expected:
		return Unsure, Excess{}
	}
	return Within, Excess{}
}

const (
	// mostCaches is the ratio of a read from memory to one from the nearest cache.
	mostCaches = 100
	// cached is about how many items fit in the nearer caches.
	cached = 4096
)

// excess looks for growth beyond a class that nothing else explains. It rests
// on no fit: only on ratios of the values, up to the largest size, since
// overhead can hide growth at the smallest.
func (c *Curve) excess(class Class) (Excess, bool) {
	points := c.fitted
	if len(points) > 0 && points[0].Size == 0 {
		points = points[1:]
	}
	if len(points) < 2 {
		return Excess{}, false
	}
	over := func(a, b Point) float64 { return math.Log(b.Value / a.Value / class.ratio(a.Size, b.Size)) }
	last := points[len(points)-1]

	// A cost that jumped and then kept to the class has only met a threshold.
	recent := len(points) - 2
	for recent > 0 && 2*points[recent].Size > last.Size {
		recent--
	}
	if over(points[recent], last) < 0.3*distance(points[recent].Size, last.Size) {
		return Excess{}, false
	}

	var found Excess
	var steady float64 // the excess without cliffs, which count as steep slopes only
	straight := len(points) > 3
	for i := len(points) - 2; i >= 0; i-- {
		p, next := points[i], points[i+1]
		span, noise := distance(p.Size, next.Size), math.Hypot(p.noise, next.noise)
		steady += min(over(p, next), 1.25*span+noise)
		straight = straight && over(p, next) > 0.7*span-noise
		margin := 2.5 * math.Hypot(p.noise, last.noise)
		allowance := c.allowance(p.Size, last.Size, i == 0 && straight)
		oneStep := i == len(points)-2 && i > 0
		if over(p, last)-margin > math.Log(mostCaches) || !oneStep && steady-margin > math.Log(allowance) {
			found = Excess{p, last, class.ratio(p.Size, last.Size)}
		}
	}
	return found, found != Excess{}
}

// allowance returns how many times dearer a step may become between two sizes
// in code that keeps to its class. It is least for a family whose every size
// shows the excess, since a cache is outgrown within a few.
func (c *Curve) allowance(from, to float64, throughout bool) float64 {
	least := 5.0
	switch {
	case throughout:
		least = 3
	case c.timed() && to > cached:
		least = 12
	}
	if !c.timed() {
		return min(max(math.Sqrt(to/from), least), 8)
	}
	split := min(max(cached, from), to)
	return min(max(math.Pow(split/from, 0.45)*math.Pow(to/split, 0.72), least), mostCaches)
}
