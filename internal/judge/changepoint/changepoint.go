// Package changepoint finds steps and slow drift in a series of measurements whose
// noise has heavy tails and lone outliers. It does no I/O.
package changepoint

import (
	"math"

	"github.com/tare/tare/internal/judge/stats"
)

// A Point is one measurement.
type Point struct {
	Value float64
	Error float64 // the standard error that its own samples gave it
	N     int     // how many those were

	// Fixed marks the reference itself, whose ratio is one by definition. It cannot
	// be an outlier, since every other point measured it again.
	Fixed bool
}

// Rules say what counts as a change, on the scale of the values.
type Rules struct {
	Alpha float64 // the chance of any step or drift in a series that has none
	Least float64 // the smallest change worth a report, above zero

	// Wanders says that the points share no reference. Their own errors then say
	// little, and neighbours may err alike.
	Wanders bool
}

// A Kind is the shape of a change.
type Kind int

// The kinds.
const (
	Step  Kind = iota
	Drift      // spread over many points
	Hint       // a step with too few points on one side to tell it from outliers
)

// A Change began after the point After, and was complete by the point By.
type Change struct {
	Kind      Kind
	After, By int
	From, To  float64
}

// ownFreedom is the degrees of freedom that the points' own errors add, since the noise cannot fall under those.
const ownFreedom = 6

// grain is the least noise that any series is taken to have.
func (r Rules) grain() float64 { return r.Least / 20 }

// critical returns the size that a t statistic passes with probability alpha.
func critical(alpha float64, freedom int) float64 {
	return stats.Estimate{Error: 1, N: max(freedom, 1) + 1}.Margin(alpha)
}

// clippedSpread is a standard deviation in which heavy tails count, but no value
// for more than a few times the typical one. It is at least floor.
func clippedSpread(xs []float64, floor float64) float64 {
	median, deviation := stats.Spread(xs)
	const mostDeviations = 3.5 // that one outlier may count for
	limit := mostDeviations * max(deviation, floor)
	var sum float64
	for _, x := range xs {
		sum += min((x-median)*(x-median), limit*limit)
	}
	return max(math.Sqrt(sum/float64(max(len(xs)-1, 1))), floor)
}

func differences(xs []float64) []float64 {
	d := make([]float64, len(xs)-1)
	for i := range d {
		d[i] = xs[i+1] - xs[i]
	}
	return d
}

// split returns the points' values, and their typical error.
func split(points []Point) (values []float64, typical float64) {
	values = make([]float64, len(points))
	errors := make([]float64, len(points))
	for i, p := range points {
		values[i], errors[i] = p.Value, p.Error
	}
	return values, stats.Median(errors)
}
