package stats

import "math"

// The largest samples for which a RankTest is exact. They are benchstat's, so that
// its p-values are too.
const (
	exactRanks     = 50
	exactTiedRanks = 25
)

// A RankTest is the Mann-Whitney U test. It keeps working space and the
// distributions that it has derived, so it is not safe for concurrent use.
// The zero value is ready.
type RankTest struct {
	groups []int // the sizes of the runs of equal values, in ascending order of value
	ways   []float64
	untied map[[2]int][]float64 // by sample sizes, the chance of each 2U or less
}

// P returns the two-sided p-value for two samples in ascending order, neither of
// them empty. It reports false if all the values are equal, and so have no ranks.
//
// With ties and unequal sizes U is not symmetric, so P doubles the tail in which
// the observed U lies. The order of the samples then makes no difference.
func (t *RankTest) P(a, b []float64) (p float64, ok bool) {
	twoU, ties := t.rank(a, b)
	na, nb := len(a), len(b)
	switch most := max(na, nb); {
	case len(t.groups) == 1:
		return 1, false
	case most > exactRanks || ties > 0 && most > exactTiedRanks:
		return approximateP(twoU, na, nb, ties), true
	case twoU == na*nb:
		return 1, true
	case twoU > na*nb:
		twoU, na, nb = 2*na*nb-twoU, nb, na
	}
	if ties > 0 {
		return min(2*t.distribution(na, nb, twoU)[twoU], 1), true
	}
	sizes := [2]int{na, nb}
	if t.untied[sizes] == nil {
		if t.untied == nil {
			t.untied = make(map[[2]int][]float64)
		}
		t.untied[sizes] = append([]float64(nil), t.distribution(na, nb, na*nb)...)
	}
	return min(2*t.untied[sizes][twoU], 1), true
}

// rank fills in t.groups. It returns twice the number of pairs in which a's value
// is the larger, a tie counting as half, and the sum of size³ - size over the groups.
func (t *RankTest) rank(a, b []float64) (twoU int, ties float64) {
	t.groups = t.groups[:0]
	for i, j := 0, 0; i < len(a) || j < len(b); {
		var v float64
		if j == len(b) || i < len(a) && a[i] < b[j] {
			v = a[i]
		} else {
			v = b[j]
		}
		fromA, fromB := i, j
		for i < len(a) && a[i] == v {
			i++
		}
		for j < len(b) && b[j] == v {
			j++
		}
		twoU += (i - fromA) * (fromB + j)
		size := i - fromA + j - fromB
		ties += float64(size) * (float64(size)*float64(size) - 1)
		t.groups = append(t.groups, size)
	}
	return twoU, ties
}

// distribution returns, for each 2U up to limit, the chance of that or less if the
// values in t.groups are dealt at random into samples of na and nb.
func (t *RankTest) distribution(na, nb, limit int) []float64 {
	// ways[k*width+u] counts the deals of the values so far that give the first sample
	// k of them and a 2U of u.
	width := limit + 1
	t.ways = append(t.ways[:0], make([]float64, (na+1)*width)...)
	t.ways[0] = 1
	dealt := 0
	for _, size := range t.groups {
		for k := min(dealt, na-1); k >= max(dealt-nb, 0); k-- {
			below, choices := dealt-k, 1.0
			for r := 1; r <= min(size, na-k); r++ {
				choices = choices * float64(size-r+1) / float64(r)
				passed := below + size - r // values that the second sample then has
				step := r * (below + passed)
				// Each value that the first sample has yet to take will lie above all those.
				top := min(2*k*below, limit-step-2*(na-k-r)*passed)
				if top < 0 || passed > nb {
					continue
				}
				from := t.ways[k*width:][:top+1]
				to := t.ways[(k+r)*width+step:][:len(from)]
				for u, count := range from {
					to[u] += choices * count
				}
			}
		}
		dealt += size
	}

	deals := 1.0
	for i := 1; i <= na; i++ {
		deals = deals * float64(nb+i) / float64(i)
	}
	chances, sum := t.ways[na*width:], 0.0
	for u, count := range chances {
		sum += count
		chances[u] = sum / deals
	}
	return chances
}

// approximateP takes U to be normal, with corrections for ties and continuity.
func approximateP(twoU, na, nb int, ties float64) float64 {
	pairs, n := float64(na)*float64(nb), float64(na+nb)
	distance := (float64(twoU) - pairs) / 2
	if distance != 0 {
		distance -= math.Copysign(0.5, distance)
	}
	below := math.Erfc(-distance/math.Sqrt(pairs*(n+1-ties/(n*(n-1)))/12)/math.Sqrt2) / 2
	// Far out in the upper tail this rounds to zero, as benchstat's does.
	return 2 * min(below, 1-below)
}

// RankSamples returns the fewest samples a side with which a RankTest can reach
// alpha. It reports false if most are too few.
func RankSamples(alpha float64, most int) (n int, ok bool) {
	deals := 1.0
	for n = 1; n <= most; n++ {
		deals = deals * float64(4*n-2) / float64(n)
		if 2/deals <= alpha {
			return n, true
		}
	}
	return most, false
}
