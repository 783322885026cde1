package growth

import (
	"cmp"
	"math"
	"slices"
)

// A model is one account of a curve. The cost at size n is
//
//	(overhead × lesser(n) + class(n)) × the cost of a step
//
// where the logarithm of the cost of a step takes a random walk along the
// logarithm of the size, over some terrain.
type model struct {
	class    Class
	lesser   Class // Constant, or the power of n below class
	overhead float64
	terrain  terrain
	score    float64 // minus the logarithm of its probability, but for a constant
}

func (m model) shape(n float64) float64 { return m.overhead*m.lesser.steps(n) + m.class.steps(n) }

// doubt is how much worse than the best a model may score and stay plausible.
const doubt = 3

// fit chooses the classes, and reports whether the points allow that.
func (c *Curve) fit() bool {
	if len(c.Points) < FewestSizes {
		return false
	}
	// Small inputs often allocate nothing, which has no logarithm and says
	// nothing of large ones.
	c.fitted = c.Points
	for i, p := range c.Points {
		if p.Value == 0 {
			c.fitted = c.Points[i+1:]
		}
	}
	switch len(c.fitted) {
	case 0:
		c.Plausible = []Class{Constant}
		return !c.timed()
	case 1:
		return false
	}

	for class := c.slowest(); class <= Cubic; class++ {
		c.try(class, Constant)
		switch class {
		case Quadratic:
			c.try(class, Linear)
		case Cubic:
			c.try(class, Quadratic)
		}
	}
	slices.SortStableFunc(c.models, func(a, b model) int { return cmp.Compare(a.score, b.score) })
	if len(c.models) == 0 {
		return false
	}
	best := c.models[0].score
	c.keep(func(m model) bool { return m.score <= best+doubt })
	return true
}

// slowest returns the class above the fastest that the curve clearly exceeds,
// or Cubic if there is none above.
func (c *Curve) slowest() Class {
	for class := Quadratic; class >= Constant; class-- {
		if _, exceeded := c.excess(class); exceeded {
			return class + 1
		}
	}
	return Constant
}

// keep narrows the models to those that pass a test, if any do.
func (c *Curve) keep(passes func(model) bool) {
	if !slices.ContainsFunc(c.models, passes) {
		return
	}
	c.models = slices.DeleteFunc(c.models, func(m model) bool { return !passes(m) })
	c.Class, c.Plausible = c.models[0].class, nil
	for _, m := range c.models {
		c.Plausible = append(c.Plausible, m.class)
	}
	slices.Sort(c.Plausible)
	c.Plausible = slices.Compact(c.Plausible)
}

// try scores models of a class with overheads from negligible to nearly
// everything, closer together around the best.
func (c *Curve) try(class, lesser Class) {
	if class == Constant {
		c.score(model{})
		return
	}
	share := func(n float64) float64 { n = max(n, 2); return math.Log(class.steps(n) / lesser.steps(n)) }
	low, high := share(c.fitted[0].Size)-5, share(c.fitted[len(c.fitted)-1].Size)+2.5
	for _, parts := range []float64{20, 6, 6} {
		step := (high - low) / parts
		best, at := math.Inf(1), low
		for i := range int(parts) + 1 {
			x := low + float64(i)*step
			if score := c.score(model{class: class, lesser: lesser, overhead: math.Exp(x)}); score < best {
				best, at = score, x
			}
		}
		low, high = at-step, at+step
	}
}

// score adds m to the curve's models, on the terrain that suits it best, and returns its score.
func (c *Curve) score(m model) float64 {
	prior := c.prior(m)
	if math.IsInf(prior, 1) {
		return prior
	}
	costs := make([]float64, len(c.fitted))
	for i, p := range c.fitted {
		costs[i] = math.Log(p.Value / m.shape(p.Size))
	}
	// Caches often make a step five times dearer, and seldom fifty times.
	start := slices.IndexFunc(c.fitted, func(p Point) bool { return p.Size > 0 })
	prior += 1.5 * max(0, costs[len(costs)-1]-costs[start]-math.Log(5))

	m.score = math.Inf(1)
	for _, t := range c.terrains() {
		if score := prior + t.surprise(c.fitted, costs); score < m.score {
			m.score, m.terrain = score, t
		}
	}
	c.models = append(c.models, m)
	return m.score
}

// prior scores a model before its fit is known. With enough overhead, any class
// fits a flat curve that turns up at the end, so a class must show itself.
func (c *Curve) prior(m model) float64 {
	if m.class == Constant {
		return 0
	}
	first, last := c.fitted[0], c.fitted[len(c.fitted)-1]
	from := max(first.Size, 1)
	shown := m.shape(last.Size) / m.shape(from) / m.lesser.ratio(from, last.Size)
	possible := m.class.ratio(from, last.Size) / m.lesser.ratio(from, last.Size)
	least := min(1.1, math.Sqrt(possible))
	switch {
	case m.lesser != Constant:
		least = 6 // any less is the lesser class meeting a cache
	case c.timed() && m.class != Logarithmic:
		least = min(1.5, math.Sqrt(possible))
	}
	if !(shown >= least) {
		return math.Inf(1)
	}
	// One for the free parameter, and more as overhead hides the class.
	score := 1 + 2.5*max(0, 1-math.Log(shown)/math.Log(max(possible, 1.01)))
	if m.lesser != Constant {
		score++
	}
	// No processor takes a step in two picoseconds. A slope that slight is a
	// lookup whose table has outgrown the cache.
	if c.timed() && shown < mostCaches && last.Value/m.shape(last.Size) < 2e-12 {
		score += 12
	}
	return score
}

// A terrain is how far code strays from its formula. Rates are in natural
// logarithms of cost for each of size.
type terrain struct {
	rise    float64 // the walk's drift
	wander  float64 // its standard deviation
	scatter float64 // that of each point about it, beyond the noise of its samples
	rarity  float64 // added to the score
}

// terrains lists them from code that keeps to its formula to code that chases
// pointers through every level of cache. Memory meets no cache, but it is
// handed out in size classes and by doubling.
func (c *Curve) terrains() []terrain {
	if c.timed() {
		return []terrain{{0, 0.01, 0.03, 0}, {0, 0.04, 0.12, 0.5}, {0.04, 0.12, 0.04, 0}, {0.1, 0.25, 0.06, 0}, {0.22, 0.45, 0.1, 1}}
	}
	return []terrain{{0, 0.005, 0.015, 0}, {0, 0.04, 0.15, 0}, {0.04, 0.2, 0.25, 1}, {0, 0.6, 0.3, 3}}
}

// surprise returns minus the log likelihood of costs, the logarithms of the cost
// of a step at each point, by a Kalman filter.
func (t terrain) surprise(points []Point, costs []float64) float64 {
	sum, level, variance := t.rarity, costs[0], t.variance(points[0])
	for i, p := range points[1:] {
		span := distance(points[i].Size, p.Size)
		if p.Size <= cached {
			span /= 2 // there is less to outgrow
		} else {
			span *= 1.25
		}
		level += t.rise * span
		variance += t.wander * t.wander * span
		total := variance + t.variance(p)
		miss, weight := costs[i+1]-level, 1/total/2
		if miss < 0 && t.rise*span > 0 {
			// Steps grow dearer with size far more often than cheaper.
			weight *= 1.5
		}
		sum += math.Log(total)/2 + miss*miss*weight
		gain := variance / total
		level += gain * miss
		variance *= 1 - gain
	}
	return sum
}

// variance returns that of a point about the walk. The smallest inputs take
// paths of their own: an early return, a buffer on the stack.
func (t terrain) variance(p Point) float64 {
	special := 8 * t.wander / (1 + p.Size)
	if p.Size == 0 {
		special += 2
	}
	return p.noise*p.noise + t.scatter*t.scatter + special*special
}

// distance returns the logarithm of the ratio of two sizes, taking 0 for ½.
func distance(from, to float64) float64 { return math.Log(max(to, 0.5) / max(from, 0.5)) }
