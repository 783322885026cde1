package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
)

const (
	// The size of a chart in a row's detail.
	detailWidth, detailHeight = 520, 210
	// manySamples is how many are too many for a marker each.
	manySamples = 120
)

// SideNames returns a short name for each side, and no two alike.
func SideNames(run *result.Run) []string {
	if len(run.Sides) == 2 {
		return []string{"base", "head"}
	}
	var names []string
	for i, s := range run.Sides {
		name := cmp.Or(s.Label, "side")
		for slices.Contains(names, name) {
			name += " " + strconv.Itoa(i+1)
		}
		names = append(names, name)
	}
	return names
}

// A sampled is what the sides of a benchmark measured in one unit.
type sampled struct {
	unit   string
	names  []string    // by side; empty if there is only one
	values [][]float64 // by side and round; NaN where a side has none
	sorted [][]float64 // by side
}

// sampleBlocks shows the counted samples of a benchmark in one unit.
func sampleBlocks(run *result.Run, b *result.Benchmark, unit string) []document.Block {
	rounds := b.With(result.Counted)
	s := sampled{unit: unit, names: legendNames(run)}
	value := result.Reader(rounds, unit)
	var most int
	for side := range run.Sides {
		values := slices.Repeat([]float64{math.NaN()}, len(rounds))
		for i, round := range rounds {
			if v, ok := value(round, side); ok {
				values[i] = v
			}
		}
		s.values, s.sorted = append(s.values, values), append(s.sorted, chart.Sorted(values))
		most = max(most, len(s.sorted[side]))
	}

	var blocks []document.Block
	switch {
	case most > manySamples:
		blocks = append(blocks, document.Plot("", s.density()), document.Plot("", s.sequence(chart.Line)))
	case most > 0:
		blocks = append(blocks, document.Plot("", s.strips()), document.Plot("", s.sequence(chart.MarkedLine)))
	}
	if c, ok := latencyChart(run, b); ok {
		c.Title, c.Width, c.Height = "Single operations", detailWidth, detailHeight
		blocks = append(blocks, document.Plot("", c))
	}
	return append(blocks, document.Paragraph(s.counts()+methodPhrase(run, b)+"."))
}

// legendNames names the sides in a chart, where one alone needs no name.
func legendNames(run *result.Run) []string {
	if len(run.Sides) == 1 {
		return []string{""}
	}
	return SideNames(run)
}

// strips plots each side's samples along a line, with a bar at their mean.
func (s sampled) strips() chart.Chart {
	c := chart.Chart{
		Title: "Distribution", Width: detailWidth, Height: max(detailHeight, 90+24*len(s.names)),
		X: chart.Axis{Label: s.unit + "; a bar marks the mean", Unit: s.unit},
		Y: chart.Axis{Names: slices.Clone(s.names)}, NoLegend: true,
	}
	slices.Reverse(c.Y.Names)
	for side, sorted := range s.sorted {
		row := float64(len(s.names) - 1 - side)
		dots := chart.Series{Name: s.names[side], Style: chart.Points, X: sorted}
		for i := range sorted {
			// Steps of the golden ratio keep neighbours apart.
			dots.Y = append(dots.Y, row+0.5*(math.Mod(0.5+float64(i)*math.Phi, 1)-0.5))
		}
		c.Series = append(c.Series, dots, chart.Series{Name: s.names[side], Style: chart.Bars,
			X: []float64{stats.Mean(sorted)}, Y: []float64{row}, Low: []float64{row - 0.38}, High: []float64{row + 0.38}})
	}
	return c
}

// density overlays smooth histograms of the sides, less their farthest tails.
func (s sampled) density() chart.Chart {
	c := chart.Chart{
		Title: "Distribution", Width: detailWidth, Height: detailHeight,
		X: chart.Axis{Label: s.unit + ", p0.1 to p99.5", Unit: s.unit}, Y: chart.Axis{Label: "share of samples", Unit: chart.Percent},
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, sorted := range s.sorted {
		if len(sorted) > 0 {
			low, high = min(low, chart.Quantile(sorted, 0.001)), max(high, chart.Quantile(sorted, 0.995))
		}
	}
	for side, sorted := range s.sorted {
		c.Series = append(c.Series, chart.Density(s.names[side], sorted, low, high))
	}
	return c
}

// sequence plots the samples in the order in which they were taken.
func (s sampled) sequence(style chart.Style) chart.Chart {
	c := chart.Chart{
		Title: "Samples in time order", Width: detailWidth, Height: detailHeight,
		X: chart.Axis{Label: "sample"}, Y: chart.Axis{Label: s.unit, Unit: s.unit},
	}
	for side, values := range s.values {
		c.Series = append(c.Series, chart.Series{Name: s.names[side], Style: style, Y: values})
	}
	return c
}

// counts says how many samples the sides have.
func (s sampled) counts() string {
	first := phrase.Count(len(s.sorted[0]), "sample")
	switch {
	case len(s.sorted) == 1:
		return first
	case !slices.ContainsFunc(s.sorted, func(values []float64) bool { return len(values) != len(s.sorted[0]) }):
		return first + " a side"
	}
	parts := []string{first + " of " + s.names[0]}
	for side, sorted := range s.sorted[1:] {
		parts = append(parts, fmt.Sprintf("%d of %s", len(sorted), s.names[side+1]))
	}
	return strings.Join(parts, ", ")
}

// methodPhrase says how the sides' samples were taken, to follow their counts.
func methodPhrase(run *result.Run, b *result.Benchmark) string {
	if len(run.Sides) == 1 {
		return ""
	}
	var text string
	if b.Method != "" {
		_, full := methodWords(b.Method)
		text = ", " + full
	}
	if b.Why != "" {
		text += " (" + b.Why + ")"
	}
	return text
}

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
