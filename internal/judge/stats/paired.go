// Package stats holds the arithmetic behind a verdict: intervals on paired
// samples, and the share of confidence that each look at them may spend.
// It does no I/O and never reorders its arguments.
package stats

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/mathext"
)

// An Estimate is a value with the standard error that N independent pairs gave it.
type Estimate struct {
	Value float64
	Error float64 // +Inf with fewer than two pairs
	N     int
}

// Margin returns the half-width of the t interval that misses the truth with
// probability alpha.
func (e Estimate) Margin(alpha float64) float64 {
	if e.N < 2 {
		return math.Inf(1)
	}
	return critical(alpha, e.N-1) * e.Error
}

// PairsFor returns about how many pairs, in all, would bring Margin(alpha)
// down to margin if the spread stayed as it is. It needs two pairs to go on.
func (e Estimate) PairsFor(margin, alpha float64) int {
	const most = 1 << 24
	spread := e.Error * math.Sqrt(float64(e.N))
	n := e.N
	for n < most && critical(alpha, n-1)*spread/math.Sqrt(float64(n)) > margin {
		n += 1 + n/16
	}
	return n
}

// Difference estimates the mean of head[i] - base[i].
func Difference(base, head []float64) Estimate {
	differences := make([]float64, len(base))
	for i := range base {
		differences[i] = head[i] - base[i]
	}
	return MeanOf(differences)
}

// LogRatio estimates log(mean of head / mean of base), for paired samples
// whose means are positive.
//
// It is a ratio of means, not a mean of ratios, so a cost that only some
// samples pay counts in full, and single samples may be zero. The error is the
// delta method's; whatever scales both members of a pair alike cancels in it.
func LogRatio(base, head []float64) Estimate {
	b, h := Mean(base), Mean(head)
	residuals := make([]float64, len(base))
	for i := range base {
		residuals[i] = head[i]/h - base[i]/b
	}
	e := MeanOf(residuals)
	e.Value = math.Log(h / b)
	return e
}

// MeanOf estimates the mean of the distribution that xs were drawn from.
func MeanOf(xs []float64) Estimate {
	e := Estimate{Value: Mean(xs), Error: math.Inf(1), N: len(xs)}
	if e.N < 2 {
		return e
	}
	var squares float64
	for _, x := range xs {
		squares += (x - e.Value) * (x - e.Value)
	}
	e.Error = math.Sqrt(squares / float64(e.N-1) / float64(e.N))
	return e
}

// criticals remembers the results of critical. Each look asks for the same few.
var criticals sync.Map

// critical returns the t that Student's distribution exceeds in magnitude with
// probability alpha. Inverting the tail itself keeps a tiny alpha accurate.
func critical(alpha float64, degrees int) float64 {
	df := float64(degrees)
	key := [2]float64{alpha, df}
	if t, ok := criticals.Load(key); ok {
		return t.(float64)
	}
	x := mathext.InvRegIncBeta(df/2, 0.5, alpha)
	t := math.Sqrt(df * (1 - x) / x)
	criticals.Store(key, t)
	return t
}
