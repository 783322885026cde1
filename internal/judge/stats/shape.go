package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Correlation returns Pearson's for paired values, or NaN if either are all alike.
func Correlation(xs, ys []float64) float64 {
	xs, ys = slices.Clone(xs), slices.Clone(ys)
	floats.AddConst(-Mean(xs), xs)
	floats.AddConst(-Mean(ys), ys)
	return floats.Dot(xs, ys) / (floats.Norm(xs, 2) * floats.Norm(ys, 2))
}

// A Trend is the straight line that best fits values against their order.
type Trend struct {
	Rise        float64 // from the first value to the last, as a fraction of the mean
	Correlation float64
	T           float64 // the slope over its standard error, on two degrees of freedom fewer than there are values
}

// TrendOf fits a line to xs, of which there are at least three.
func TrendOf(xs []float64) Trend {
	n := float64(len(xs))
	var sum, squares, products float64
	for i, x := range xs {
		d := x - xs[0]
		sum, squares, products = sum+d, squares+d*d, products+d*(float64(i)-(n-1)/2)
	}
	spread, spreadOfOrder := squares-sum*sum/n, n*(n*n-1)/12
	if spread <= 0 {
		return Trend{}
	}
	r := products / math.Sqrt(spread*spreadOfOrder)
	return Trend{
		Rise:        products / spreadOfOrder * (n - 1) / (xs[0] + sum/n),
		Correlation: r,
		T:           r * math.Sqrt((n-2)/max(1-r*r, 1e-12)),
	}
}

// TwoClusters looks for two groups in positive values, which are in ascending
// order, and returns their means. Each group must hold three values and a fifth of
// all, and they must lie further apart than the halves of one heap do by chance.
func TwoClusters(sorted []float64) (low, high float64, ok bool) {
	n := len(sorted)
	least := max(3, (n+4)/5)
	if n < max(8, 2*least) || sorted[n-1] < 1.05*sorted[0] {
		return 0, 0, false
	}
	s := bestSplit(sorted, least)
	// Old versions of Go print so few digits that one heap can show as two values.
	within := max(s.within, 0.01*s.low)
	return s.low, s.high, s.high-s.low > (5+40/float64(n))*within
}

// A split divides values into a lower and a higher group.
type split struct {
	low, high float64 // their means
	within    float64 // the deviation from those
	above     int     // how many the higher holds
}

// bestSplit returns the split of ascending values that leaves the least spread within
// the groups, of which each holds at least so many.
func bestSplit(sorted []float64, least int) (s split) {
	n, m := len(sorted), MomentsOf(sorted)
	var below, between float64
	for i, x := range sorted[:n-least] {
		below += x - m.Mean
		// The squares between the groups, if the lower ends here.
		if k := float64(i + 1); i+1 >= least && x < sorted[i+1] {
			if squares := below * below * float64(n) / (k * (float64(n) - k)); squares > between {
				between, s = squares, split{low: m.Mean + below/k, high: m.Mean - below/(float64(n)-k), above: n - i - 1}
			}
		}
	}
	s.within = math.Sqrt(max(m.Variance*float64(n-1)-between, 0) / float64(n-2))
	return s
}
