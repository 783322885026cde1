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

	s := search{Curve: c, best: math.Inf(1), costs: make([]float64, len(c.fitted))}
	for _, t := range c.terrains() {
		s.filters = append(s.filters, t.filter(c.fitted))
	}
	for class := c.slowest(); class <= Cubic; class++ {
		s.try(class, Constant)
		switch class {
		case Quadratic:
			s.try(class, Linear)
		case Cubic:
			s.try(class, Quadratic)
		}
	}
	slices.SortStableFunc(c.models, func(a, b model) int { return cmp.Compare(a.score, b.score) })
	c.keep(func(m model) bool { return m.score <= s.best+doubt })
	return len(c.models) > 0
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

// A search adds to a curve the models that may turn out plausible.
type search struct {
	*Curve
	filters []filter
	best    float64
	costs   []float64 // scratch
}

// try scores models of a class with overheads from negligible to nearly
// everything, closer together around the best.
func (s *search) try(class, lesser Class) {
	if class == Constant {
		s.score(model{})
		return
	}
	share := func(n float64) float64 { n = max(n, 2); return math.Log(class.steps(n) / lesser.steps(n)) }
	low, high := share(s.fitted[0].Size)-5, share(s.fitted[len(s.fitted)-1].Size)+2.5
	for _, parts := range []float64{20, 6, 6} {
		step := (high - low) / parts
		best, at := math.Inf(1), low
		for i := range int(parts) + 1 {
			x := low + float64(i)*step
			if score := s.score(model{class: class, lesser: lesser, overhead: math.Exp(x)}); score < best {
				best, at = score, x
			}
		}
		low, high = at-step, at+step
	}
}

// score returns that of m on the terrain that suits it best.
func (s *search) score(m model) float64 {
	prior := s.prior(m)
	if math.IsInf(prior, 1) {
		return prior
	}
	for i, p := range s.fitted {
		s.costs[i] = math.Log(p.Value / m.shape(p.Size))
	}
	// Caches often make a step five times dearer, and seldom fifty times.
	start := slices.IndexFunc(s.fitted, func(p Point) bool { return p.Size > 0 })
	prior += 1.5 * max(0, s.costs[len(s.costs)-1]-s.costs[start]-math.Log(5))

	m.score = math.Inf(1)
	for i := range s.filters {
		if score := prior + s.filters[i].surprise(s.costs); score < m.score {
			m.score, m.terrain = score, s.filters[i].terrain
		}
	}
	s.best = min(s.best, m.score)
	if m.score <= s.best+doubt {
		s.models = append(s.models, m)
	}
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
