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
