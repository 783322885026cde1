package chart

import (
	"math"
	"slices"
)

// Sorted returns the values that a chart can place, in rising order.
func Sorted(values []float64) []float64 {
	sorted := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !(math.Abs(v) <= huge) })
	slices.Sort(sorted)
	return sorted
}

// Quantile returns the least of the sorted values that has the fraction q of them
// at or below it. There must be at least one.
func Quantile(sorted []float64, q float64) float64 {
	rank := int(math.Ceil(q*float64(len(sorted)) - 1e-7))
	return sorted[min(max(rank, 1), len(sorted))-1]
}

// Percentiles returns the fractions at which to plot n values on a Tail axis, up
// to the fraction last.
func Percentiles(n, last float64) (fractions []float64) {
	if n < 1 {
		return nil
	}
	// Beyond the fraction 1 - 1/n, the values say only what their maximum is.
	deepest := -math.Log10(1 - min(last, 1-1/n))
	const steps = 300
	for i := range steps + 1 {
		fractions = append(fractions, 1-math.Pow(10, -deepest*float64(i)/steps))
	}
	if last > 1-1/n {
		fractions = append(fractions, last)
	}
	return fractions
}

// Density returns a smooth histogram of the sorted values that lie from low to
// high. Y is the share of all the values that falls in a hundredth of that range.
func Density(name string, sorted []float64, low, high float64) Series {
	s := Series{Name: name, Style: Area, X: []float64{}}
	if len(sorted) == 0 {
		return s
	}
	span := fit(Axis{}, [][]float64{{low, high}})
	span.pad(0.04)
	low, high = span.low, span.high

	const bins = 200
	width := (high - low) / bins
	var counts [bins + 2]float64
	for _, v := range sorted {
		// Whole values would beat against the bins, were each not shared between two.
		if v >= low && v <= high {
			bin, part := math.Modf((v - low) / width)
			counts[int(bin)] += 1 - part
			counts[int(bin)+1] += part
		}
	}
	// Silverman's rule, by the quartiles alone, which a long tail does not move.
	// A coarse clock leaves gaps between its readings, which are no feature.
	spread := (Quantile(sorted, 0.75) - Quantile(sorted, 0.25)) / 1.34
	sigma := 0.9 * spread * math.Pow(float64(len(sorted)), -0.2)
	sigma = min(max(sigma/width, min(0.7*grain(sorted)/width, 4), 1), bins/10)

	for i := range bins + 1 {
		var sum float64
		for j := max(0, i-int(4*sigma)); j <= min(bins, i+int(4*sigma)); j++ {
			z := float64(i-j) / sigma
			sum += counts[j] * math.Exp(-z*z/2)
		}
		s.X = append(s.X, low+float64(i)*width)
		s.Y = append(s.Y, sum/(sigma*math.Sqrt(2*math.Pi))/float64(len(sorted))*bins/100)
	}
	return s
}

// grain returns the least difference between unequal values, or zero.
func grain(sorted []float64) (least float64) {
	for i := 1; i < len(sorted); i++ {
		if gap := sorted[i] - sorted[i-1]; gap > 0 && (least == 0 || gap < least) {
			least = gap
		}
	}
	return least
}
