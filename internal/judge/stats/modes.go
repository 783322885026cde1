package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Modes is a model of pairs of logarithms. Each member of a pair is in a low or a high mode by
// chance, and both are moved alike by something that may be larger than the gap between those.
type Modes struct {
	Gap      float64
	Distinct bool      // they lie too far apart to be the tails of any likely noise
	High     [][2]bool // by pair, for its base and its head
}

const (
	// At least leastApart pairs, and all of them over apartDivisor, have a member in each mode.
	leastApart, apartDivisor = 4, 20

	// Modes lie leastSpreads times their own spread apart, and distinct ones distinctSpreads. One
	// normal distribution falls into halves that are 3 apart, and few values may reach more by chance.
	leastSpreads, distinctSpreads, fewValuesSpreads = 3.5, 6, 20

	// Fitting has settled long before fitPasses.
	fitPasses = 8
)

// TwoModes reports whether pairs have two modes. That shows in their differences, which then lie at
// one value, or a gap to either side of it.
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
	gap, spreads := farGroup(distances)
	spreads -= fewValuesSpreads / float64(len(pairs))
	if !(spreads > leastSpreads) {
		return Modes{}, false
	}

	// The typical pair may be in any of the four states.
	var best mixture
	for i, typical := range states {
		m := mixture{gap: gap, spread: point{gap / distinctSpreads, gap}, shares: [2]float64{0.5, 0.5}}
		m.origin = point{middle, Median(levels)}.minus(m.offset(typical))
		for range fitPasses {
			m.assign(pairs)
			m.refit(pairs)
		}
		if m.assign(pairs); i == 0 || m.likelihood > best.likelihood {
			best = m
		}
	}
	return Modes{Gap: gap, Distinct: spreads > distinctSpreads, High: best.high}, true
}

// farGroup splits distances in two, leaving the least spread within each group. It returns the
// mean of the further one, and how many times that spread they lie apart: zero if it is too small a group.
func farGroup(distances []float64) (far, spreads float64) {
	sorted := slices.Sorted(slices.Values(distances))
	n := float64(len(sorted))
	if n < 2*leastApart {
		return 0, 0
	}
	m := MomentsOf(sorted)
	var below, between, near, count float64
	for i, x := range sorted[:len(sorted)-1] {
		below += x - m.Mean
		k := float64(i + 1)
		if squares := below * below * n / (k * (n - k)); squares > between {
			between, near, far, count = squares, m.Mean+below/k, m.Mean-below/(n-k), n-k
		}
	}
	if count < max(leastApart, n/apartDivisor) {
		return 0, 0
	}
	within := math.Sqrt(max(m.Variance*(n-1)-between, 0) / (n - 2))
	return far, (far - near) / within
}

// A point is a pair, in the two directions in which its errors are independent.
type point struct{ difference, level float64 }

func (p point) minus(q point) point { return point{p.difference - q.difference, p.level - q.level} }

// states are those of a pair: whether its base and its head are in the high mode.
var states = [][2]bool{{false, false}, {false, true}, {true, false}, {true, true}}

// A mixture has a normal distribution for each state. It is fitted by classification EM.
type mixture struct {
	gap            float64
	origin, spread point      // of pairs that are both low
	shares         [2]float64 // of the high mode

	high       [][2]bool
	likelihood float64 // as a logarithm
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

// assign gives each pair its likeliest state.
func (m *mixture) assign(pairs []point) {
	// A side that has one mode fits either equally. It is then taken for the nearer.
	m.high, m.likelihood = make([][2]bool, len(pairs)), distuv.Normal{Sigma: m.gap}.LogProb(m.origin.difference)
	for i, p := range pairs {
		likelihood := func(state [2]bool) float64 {
			e := p.minus(m.origin).minus(m.offset(state))
			prior := math.Abs(1-one(state[0])-m.shares[0]) * math.Abs(1-one(state[1])-m.shares[1])
			return math.Log(prior) + distuv.Normal{Sigma: m.spread.difference}.LogProb(e.difference) +
				distuv.Normal{Sigma: m.spread.level}.LogProb(e.level)
		}
		m.high[i] = slices.MaxFunc(states, func(a, b [2]bool) int { return cmp.Compare(likelihood(a), likelihood(b)) })
		m.likelihood += likelihood(m.high[i])
	}
}

// refit estimates the distributions from the states.
func (m *mixture) refit(pairs []point) {
	var differences, levels []float64
	highs := [2]float64{0.5, 0.5} // so that no state is impossible
	for i, p := range pairs {
		low := p.minus(m.offset(m.high[i]))
		differences, levels = append(differences, low.difference), append(levels, low.level)
		highs[0], highs[1] = highs[0]+one(m.high[i][0]), highs[1]+one(m.high[i][1])
	}
	const leastVariance = 1e-8
	d, l, n := MomentsOf(differences), MomentsOf(levels), float64(len(pairs)+1)
	m.origin = point{d.Mean, l.Mean}
	m.spread = point{math.Sqrt(d.Variance + leastVariance), math.Sqrt(l.Variance + leastVariance)}
	m.shares = [2]float64{highs[0] / n, highs[1] / n}
}
