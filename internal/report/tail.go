package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
)

// mostTails is how many distributions stand on the page itself.
const mostTails = 6

// latencyBlocks overlays the sides' distributions of single operations, for the
// benchmarks that timed those.
func latencyBlocks(run *result.Run) []document.Block {
	var figures []document.Block
	name := namer(run)
	text := "A line is the median of a side's samples at each percentile, and the band around it holds the middle half of them."
	for _, b := range run.Benchmarks {
		c, ok := latencyChart(run, b)
		if ok && len(figures) == mostTails {
			text += fmt.Sprintf(" These are the first %d benchmarks; open a row for any other.", mostTails)
			break
		} else if ok {
			c.Title = name(b)
			figures = append(figures, document.Plot("", c))
		}
	}
	if figures == nil {
		return nil
	}
	return append([]document.Block{document.Heading("Latency of single operations"), document.Paragraph(text)}, figures...)
}

// latencyChart plots each side's percentiles. It reports false if no side has any.
func latencyChart(run *result.Run, b *result.Benchmark) (c chart.Chart, ok bool) {
	c = chart.Chart{
		X: chart.Axis{Label: "percentile", Scale: chart.Tail}, Y: chart.Axis{Label: "latency", Unit: "sec", Scale: chart.Log},
		Width: 552, Height: 260,
	}
	rounds := b.With(result.Counted)
	for side, name := range legendNames(run) {
		var samples [][]result.Quantile
		for _, round := range rounds {
			if s := round.Samples[side]; s != nil && len(s.Quantiles) > 0 {
				samples, ok = append(samples, s.Quantiles), true
			}
		}
		c.Series = append(c.Series, tailOf(name, samples))
	}
	return c, ok
}

// tailOf returns the median and quartiles of the samples at each percentile that
// at least half of them reach.
func tailOf(name string, samples [][]result.Quantile) chart.Series {
	s := chart.Series{Name: name}
	if len(samples) == 0 {
		return s
	}
	finest := slices.MaxFunc(samples, func(a, b []result.Quantile) int { return len(a) - len(b) })
	for _, at := range finest {
		var values []float64
		for _, quantiles := range samples {
			values = append(values, quantileAt(quantiles, at.Q))
		}
		values = chart.Sorted(values)
		// The samples with the most laps are the fastest, so without the rest the line could fall.
		if 2*len(values) >= len(samples) && (len(s.Y) == 0 || chart.Quantile(values, 0.5) >= s.Y[len(s.Y)-1]) {
			s.X, s.Y = append(s.X, at.Q), append(s.Y, chart.Quantile(values, 0.5))
			s.Low, s.High = append(s.Low, chart.Quantile(values, 0.25)), append(s.High, chart.Quantile(values, 0.75))
		}
	}
	return s
}

// quantileAt interpolates between a sample's quantiles. It returns NaN outside
// them, and on the way to the maximum, where the sample had too few laps to say.
func quantileAt(quantiles []result.Quantile, q float64) float64 {
	i, found := slices.BinarySearchFunc(quantiles, q, func(a result.Quantile, q float64) int { return cmp.Compare(a.Q, q) })
	if found {
		return quantiles[i].Seconds
	}
	if i == 0 || i == len(quantiles) || quantiles[i].Q == 1 {
		return math.NaN()
	}
	below, above := quantiles[i-1], quantiles[i]
	return below.Seconds + (above.Seconds-below.Seconds)*(q-below.Q)/(above.Q-below.Q)
}
