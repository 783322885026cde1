package growth

import (
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
)

// An Estimate is the cost at a size that need not have been measured.
type Estimate struct {
	Value     float64 // by the best fit
	Low, High float64 // by every plausible one; High is infinite for growth faster than every class

	// Outside is how many times the size is above the largest size measured, or
	// below the smallest. It is 1 between them.
	Outside float64
}

// At estimates the cost at a size above zero. It continues from the nearest
// points, not from a line through all: they have met the most of the same caches.
func (c *Curve) At(size float64) Estimate {
	first, last := c.Points[0], c.Points[len(c.Points)-1]
	e := Estimate{Outside: max(size/last.Size, first.Size/size, 1)}
	if c.Zero() && size >= last.Size {
		return e
	}
	if c.Zero() || size < c.fitted[0].Size && len(c.fitted) < len(c.Points) {
		// Among the zeros there is no model, only the neighbours.
		below, above, part := around(c.Points, size)
		e.Value = below.Value + part*(above.Value-below.Value)
		e.Low, e.High = min(below.Value, above.Value), max(below.Value, above.Value)
		return e
	}

	below, above, part := around(c.fitted, size)
	e.Low = math.Inf(1)
	for i, m := range c.models {
		from := func(p Point) float64 { return p.Value * m.shape(size) / m.shape(p.Size) }
		if i == 0 {
			e.Value = math.Pow(from(below), 1-part) * math.Pow(from(above), part)
		}
		for _, p := range []Point{below, above} {
			var beyond float64
			if below == above {
				beyond = distance(p.Size, size)
			}
			down, up := c.spread(m.terrain, p, beyond)
			e.Low, e.High = min(e.Low, from(p)/down), max(e.High, from(p)*up)
		}
	}
	if _, unbounded := c.excess(Cubic); unbounded && size > last.Size {
		e.High = math.Inf(1)
	}
	if size < first.Size {
		// Overhead that large sizes hide may be all there is to small ones.
		e.High = max(e.High, first.Value)
	}
	return e
}

// spread returns the factors by which the cost of a step may be lower and higher
// than at p, at a distance beyond it that is negative for smaller sizes.
func (c *Curve) spread(t terrain, p Point, beyond float64) (down, up float64) {
	span := math.Abs(beyond)
	here := 2.5 * math.Hypot(p.noise, t.scatter)
	cheaper := min(0.5*t.wander*math.Sqrt(span), math.Log(2))
	dearer := t.rise*span + t.wander*math.Sqrt(span)
	if c.timed() {
		// However smooth the curve so far, there may be a cache to outgrow.
		dearer = max(dearer, 0.7*math.Sqrt(span))
	}
	dearer = min(dearer, math.Log(20))
	if beyond < 0 {
		cheaper, dearer = dearer, cheaper
	}
	return math.Exp(here + cheaper), math.Exp(here + dearer)
}

// around returns the points on either side of a size, and how far it lies from
// one to the other. They are one point if it is at that size, or the nearest.
func around(points []Point, size float64) (below, above Point, part float64) {
	i := slices.IndexFunc(points, func(p Point) bool { return p.Size >= size })
	switch {
	case i < 0:
		i = len(points) - 1
	case i > 0 && points[i].Size > size:
		below, above = points[i-1], points[i]
		return below, above, distance(below.Size, size) / distance(below.Size, above.Size)
	}
	return points[i], points[i], 0
}

// Formula returns the best fit with one cost for a step, the geometric mean of
// those measured. The points stray from it as the code does.
func (c *Curve) Formula() func(size float64) float64 {
	if c.Zero() {
		return func(float64) float64 { return 0 }
	}
	var costs []float64
	m := c.models[0]
	for _, p := range c.fitted {
		if p.Size > 0 {
			costs = append(costs, math.Log(p.Value/m.shape(p.Size)))
		}
	}
	step := math.Exp(stats.Mean(costs))
	return func(size float64) float64 { return step * m.shape(size) }
}
