package growth

import "math"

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

// A filter is the Kalman filter of a terrain over some points. Its gains depend
// on their sizes and noise alone, so one serves every model.
type filter struct {
	terrain
	moves []move  // to each point after the first
	least float64 // the surprise at costs that do just as expected
}

type move struct{ rise, gain, weight float64 }

func (t terrain) filter(points []Point) filter {
	f := filter{terrain: t, least: t.rarity}
	variance := t.variance(points[0])
	for i, p := range points[1:] {
		span := distance(points[i].Size, p.Size)
		if p.Size <= cached {
			span /= 2 // there is less to outgrow
		} else {
			span *= 1.25
		}
		variance += t.wander * t.wander * span
		total := variance + t.variance(p)
		f.moves = append(f.moves, move{t.rise * span, variance / total, 1 / total / 2})
		f.least += math.Log(total) / 2
		variance *= 1 - variance/total
	}
	return f
}

// surprise returns minus the log likelihood of costs, the logarithms of the cost
// of a step at each point.
func (f *filter) surprise(costs []float64) float64 {
	sum, level := f.least, costs[0]
	for i, m := range f.moves {
		level += m.rise
		miss := costs[i+1] - level
		if miss < 0 && m.rise > 0 {
			// Steps grow dearer with size far more often than cheaper.
			m.weight *= 1.5
		}
		sum += miss * miss * m.weight
		level += m.gain * miss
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
