package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Modes is a model of pairs of logarithms. Each member of a pair is in a low or a high mode by
// chance, and both are moved alike by something that may be larger than the gap between those.
type Modes struct {
	Gap  float64
	High [][2]bool // by pair, for its base and its head

	// Separate says that the modes lie further apart than the halves of a normal distribution
	// would, and Distinct that they are not the tails of any likely noise either.
	Separate, Distinct bool
}

const (
	// At least leastApart pairs, and all of them over apartDivisor, have a member in each mode.
	leastApart, apartDivisor = 4, 20

	// Separate modes lie separateSpreads times their own spread apart, and distinct ones distinctSpreads. One
	// normal distribution falls into halves that are 3 apart.
	separateSpreads, distinctSpreads = 3.5, 6

	// Up to tooFewPairs can lie any number of spreads apart by chance. More seldom reach a further
	// chanceSpreads, divided by how many more they are.
	tooFewPairs, chanceSpreads = 10, 20

	// Tails are thin. So if commonShare of the pairs lie apart, commonSpreads are distinct too.
	commonShare, commonSpreads = 0.2, 4

	// Fitting has settled before fitPasses.
	fitPasses = 12

	// A side that has one mode fits either equally. So that it is taken for the nearer, the
	// change between the sides is expected within the gap over changeDivisor.
	changeDivisor = 3
)

// TwoModes fits two modes to pairs, and reports false if too few lie apart for that. Modes show
// in the differences, which then lie at one value, or a gap to either side of it.
func TwoModes(base, head []float64) (Modes, bool) {
	var pairs []point
	var differences, levels, distances []float64
	for i := range base {
		p := point{difference: head[i] - base[i], level: (head[i] + base[i]) / 2}
		pairs, differences, levels = append(pairs, p), append(differences, p.difference), append(levels, p.level)
	}
	middle := Median(differences)
	for _, d := range differences {
		distances = append(distances, math.Abs(d-middle))
	}
	gap, spreads, share := farGroup(distances)
	if share == 0 {
		return Modes{}, false
	}
	spreads -= chanceSpreads / float64(len(pairs)-tooFewPairs)

	// The typical pair may be in any of the four states.
	var fits []*mixture
	for _, typical := range states {
		m := &mixture{gap: gap, spread: point{gap / separateSpreads, gap}, shares: [2]float64{0.5, 0.5}}
		m.origin = point{middle, Median(levels)}.minus(m.offset(typical))
		for range fitPasses {
			m.refit(pairs)
		}
		// A shift from one mode to the other may explain a change, but is not taken to hide one.
		if math.Abs(m.origin.difference) < math.Abs(middle)+gap/2 {
			fits = append(fits, m)
		}
	}
	if len(fits) == 0 {
		return Modes{}, false
	}
	best := slices.MaxFunc(fits, func(a, b *mixture) int { return cmp.Compare(a.logLikelihood(pairs), b.logLikelihood(pairs)) })
	var high [][2]bool
	for _, p := range pairs {
		high = append(high, states[floats.MaxIdx(best.densities(p))])
	}
	distinct := spreads > distinctSpreads || spreads > commonSpreads && share >= commonShare
	return Modes{Gap: gap, High: high, Separate: spreads > separateSpreads, Distinct: distinct}, true
}

// farGroup splits distances in two, leaving the least spread within each group. It returns the
// mean of the further one, how many times that spread they lie apart, and its share. Those are zero if it is too small.
func farGroup(distances []float64) (far, spreads, share float64) {
	sorted := slices.Sorted(slices.Values(distances))
	n := float64(len(sorted))
	if n <= tooFewPairs {
		return 0, 0, 0
	}
	// A few stalls must not pass for the further group.
	for i := range sorted {
		sorted[i] = min(sorted[i], sorted[len(sorted)-leastApart])
	}
	s := bestSplit(sorted, 1)
	if float64(s.above) < max(leastApart, n/apartDivisor) {
		return 0, 0, 0
	}
	return s.high, (s.high - s.low) / s.within, float64(s.above) / n
}

// A point is a pair, in the two directions in which its errors are independent.
type point struct{ difference, level float64 }

func (p point) minus(q point) point { return point{p.difference - q.difference, p.level - q.level} }

// states are those of a pair: whether its base and its head are in the high mode.
var states = [][2]bool{{false, false}, {false, true}, {true, false}, {true, true}}

// A mixture has a normal distribution for each state. It is fitted by expectation maximisation.
type mixture struct {
	gap            float64
	origin, spread point      // of pairs that are both low
	shares         [2]float64 // of the high mode
}

func (m *mixture) offset(state [2]bool) point {
	base, head := one(state[0])*m.gap, one(state[1])*m.gap
	return point{head - base, (head + base) / 2}
}

func one(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// stallDensity is that of a pair that no state explains, so that a stall decides nothing.
const stallDensity = 1e-3

// densities returns, by state, how likely a pair is to be in it and to lie where it does.
func (m *mixture) densities(p point) []float64 {
	densities := make([]float64, len(states))
	for i, state := range states {
		e := p.minus(m.origin).minus(m.offset(state))
		prior := math.Abs(1-one(state[0])-m.shares[0]) * math.Abs(1-one(state[1])-m.shares[1])
		densities[i] = prior * normalDensity(e.difference, m.spread.difference) * normalDensity(e.level, m.spread.level)
	}
	return densities
}

func normalDensity(x, deviation float64) float64 {
	z := x / deviation
	return math.Exp(-z*z/2) / (deviation * math.Sqrt(2*math.Pi))
}

func (m *mixture) logLikelihood(pairs []point) float64 {
	z := m.origin.difference / (m.gap / changeDivisor)
	sum := -z * z / 2
	for _, p := range pairs {
		sum += math.Log(floats.Sum(m.densities(p)) + stallDensity)
	}
	return sum
}

// refit estimates the distributions anew, with each pair in each state by its likelihood.
func (m *mixture) refit(pairs []point) {
	var differences, levels, weights []float64
	var highs [2]float64
	for _, p := range pairs {
		densities := m.densities(p)
		for i, state := range states {
			low, weight := p.minus(m.offset(state)), densities[i]/(floats.Sum(densities)+stallDensity)
			differences, levels, weights = append(differences, low.difference), append(levels, low.level), append(weights, weight)
			highs[0], highs[1] = highs[0]+weight*one(state[0]), highs[1]+weight*one(state[1])
		}
	}
	m.origin.difference, m.spread.difference = weighted(differences, weights)
	m.origin.level, m.spread.level = weighted(levels, weights)
	m.shares = [2]float64{highs[0] / floats.Sum(weights), highs[1] / floats.Sum(weights)}
}

// weighted returns the weighted mean of xs and their deviation from it, which is never quite zero.
func weighted(xs, weights []float64) (mean, deviation float64) {
	const leastVariance = 1e-8
	mean = floats.Dot(xs, weights) / floats.Sum(weights)
	var squares float64
	for i, x := range xs {
		squares += weights[i] * (x - mean) * (x - mean)
	}
	return mean, math.Sqrt(squares/floats.Sum(weights) + leastVariance)
}
