package stats

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/mathext"
)

// Moments sum up independent samples.
type Moments struct {
	N              int
	Mean, Variance float64 // the variance of one sample; NaN with fewer than two
}

// MomentsOf returns the moments of xs, of which there is at least one.
func MomentsOf(xs []float64) Moments {
	return momentsOf(xs, func(x float64) float64 { return x - xs[0] }, xs[0])
}

// LogMoments returns the moments of the logarithms of xs, which are positive.
func LogMoments(xs []float64) Moments {
	return momentsOf(xs, func(x float64) float64 { return math.Log(x / xs[0]) }, math.Log(xs[0]))
}

// momentsOf works on distances from the first value, origin, which keeps one pass
// accurate and gives equal values a variance of exactly zero.
func momentsOf(xs []float64, distance func(float64) float64, origin float64) Moments {
	var sum, squares float64
	for _, x := range xs {
		if x != xs[0] {
			d := distance(x)
			sum, squares = sum+d, squares+d*d
		}
	}
	n := float64(len(xs))
	return Moments{len(xs), origin + sum/n, max(squares-sum*sum/n, 0) / (n - 1)}
}

// tableSteps is how finely a TTable divides the reciprocal of the degrees of freedom.
const tableSteps = 256

// A TTable gives Welch's t intervals that each miss with probability Alpha.
//
// Inverting Student's distribution is slow, and Welch's degrees of freedom are
// seldom the same twice. But the logarithm of the critical value is nearly linear
// in their reciprocal, so the table interpolates, to about one part in 10,000.
// It is not safe for concurrent use.
type TTable struct {
	Alpha float64
	logs  [tableSteps + 1]float64 // filled in on demand
}

// Critical returns the t that Student's distribution exceeds in magnitude with
// probability Alpha, for at least one degree of freedom.
func (t *TTable) Critical(degrees float64) float64 {
	at := tableSteps / max(degrees, 1)
	i := min(int(at), tableSteps-1)
	return math.Exp(t.entry(i) + (at-float64(i))*(t.entry(i+1)-t.entry(i)))
}

func (t *TTable) entry(i int) float64 {
	switch {
	case t.logs[i] != 0:
	case i == 0:
		t.logs[i] = math.Log(-mathext.NormalQuantile(t.Alpha / 2))
	default:
		degrees := tableSteps / float64(i)
		x := mathext.InvRegIncBeta(degrees/2, 0.5, t.Alpha)
		t.logs[i] = math.Log(degrees*(1-x)/x) / 2
	}
	return t.logs[i]
}

// Margin returns the half-width of the interval on the difference of two means.
// It is infinite unless each side has two samples.
func (t *TTable) Margin(a, b Moments) float64 {
	if a.N < 2 || b.N < 2 {
		return math.Inf(1)
	}
	va, vb := a.Variance/float64(a.N), b.Variance/float64(b.N)
	if va+vb == 0 {
		return 0
	}
	share := va / (va + vb)
	degrees := 1 / (share*share/float64(a.N-1) + (1-share)*(1-share)/float64(b.N-1))
	return t.Critical(degrees) * math.Sqrt(va+vb)
}

// SamplesFor returns about how many samples each side needs, in all, to bring
// Margin down to margin if the spreads stay as they are.
func (t *TTable) SamplesFor(a, b Moments, margin float64) int {
	const most = 1 << 24
	// The answer for known variances is too low, but never by much.
	least := max(int(min(math.Pow(t.Critical(math.Inf(1))/margin, 2)*(a.Variance+b.Variance), most)), 2)
	return least + sort.Search(64, func(more int) bool {
		a.N, b.N = least+more, least+more
		return t.Margin(a, b) <= margin
	})
}
