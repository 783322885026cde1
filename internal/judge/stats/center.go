package stats

import (
	"math"
	"slices"
)

// Mean returns the arithmetic mean of xs, or NaN when there are none.
func Mean(xs []float64) float64 {
	var sum float64
	for _, x := range xs {
		sum += x
	}
	return sum / float64(len(xs))
}

// Median returns the middle of xs, or NaN when there are none.
func Median(xs []float64) float64 {
	if len(xs) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(xs))
	return (sorted[(len(xs)-1)/2] + sorted[len(xs)/2]) / 2
}

// madToDeviation turns the median distance from the median into a standard deviation, for normal data.
const madToDeviation = 1.4826

// Spread returns the median of xs, and a standard deviation that ignores outliers.
func Spread(xs []float64) (median, deviation float64) {
	median = Median(xs)
	distances := make([]float64, len(xs))
	for i, x := range xs {
		distances[i] = math.Abs(x - median)
	}
	return median, madToDeviation * Median(distances)
}

// MedianOf estimates the median of the distribution that xs were drawn from,
// with an error that a few wild values do not inflate. It suits checks on a
// method. A verdict must not rest on it, since a median hides rare costs.
func MedianOf(xs []float64) Estimate {
	median, deviation := Spread(xs)
	e := Estimate{Value: median, Error: math.Inf(1), N: len(xs)}
	if e.N > 1 {
		// For normal data, a median varies 1.2533 times as much as a mean.
		e.Error = 1.2533 * deviation / math.Sqrt(float64(e.N-1))
	}
	return e
}

// Line returns the line through the points (xs[i], ys[i]) with the least squared
// error. If the xs are all equal, both numbers are NaN.
func Line(xs, ys []float64) (intercept, slope float64) {
	x, y := Mean(xs), Mean(ys)
	var cross, squares float64
	for i := range xs {
		cross += (xs[i] - x) * (ys[i] - y)
		squares += (xs[i] - x) * (xs[i] - x)
	}
	slope = cross / squares
	return y - slope*x, slope
}
