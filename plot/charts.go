package plot

import (
	"cmp"
	"math"
	"strconv"

	"github.com/tare/tare/internal/report/chart"
)

const (
	width, height = 800, 300

	// densityClip is where a density ends by default, since the rest is too thin to see.
	densityClip = 0.99
	// wide is how many times the least median the longest lap must be, for a
	// logarithmic axis.
	wide = 20
)

// chart returns an empty chart of some kind, such as "Density".
func (f figure) chart(kind string) chart.Chart {
	if f.title != "" {
		kind = f.title + ": " + kind
	}
	return chart.Chart{Title: kind, Width: width, Height: height}
}

// axis returns the axis of the laps up to a percentile, and its ends.
func (f figure) axis(clip float64) (a chart.Axis, low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	median := low
	for _, l := range f.all {
		if len(l.sorted) > 0 {
			low, median, high = min(low, l.quantile(0)), min(median, l.quantile(0.5)), max(high, l.quantile(clip))
		}
	}
	a = chart.Axis{Label: cmp.Or(f.unit, "value"), Unit: f.unit}
	if f.unit == seconds {
		a.Label = "time of a lap"
	}
	if clip < 1 {
		a.Label += ", up to p" + strconv.FormatFloat(100*clip, 'g', 10, 64)
	}
	if low > 0 && high > wide*median {
		a.Scale, a.Label = chart.Log, a.Label+" (log scale)"
	}
	return a, low, high
}

func (f figure) line() chart.Chart {
	c := f.chart("Laps in order")
	c.X.Label = "lap"
	c.Y, _, c.Y.Max = f.axis(cmp.Or(f.clip, 1))
	for _, l := range f.all {
		s := chart.Series{Name: l.name, Y: l.inOrder}
		if l.whole != nil {
			c.X.Label = "lap" + l.caveat()
			for i := range l.inOrder {
				s.X = append(s.X, (float64(i)+0.5)*l.count()/float64(len(l.inOrder)))
			}
		}
		c.Series = append(c.Series, s)
	}
	return c
}

func (f figure) density() chart.Chart {
	c := f.chart("Density")
	c.Y = chart.Axis{Label: "share of the laps in a hundredth of the axis", Unit: chart.Percent}
	axis, low, high := f.axis(cmp.Or(f.clip, densityClip))
	c.X = axis
	for _, l := range f.all {
		if l.whole != nil {
			c.X.Label = axis.Label + l.caveat()
		}
		if axis.Scale == chart.Linear {
			c.Series = append(c.Series, chart.Density(l.name, l.sorted, low, high))
			continue
		}
		s := chart.Density(l.name, apply(l.sorted, math.Log), math.Log(low), math.Log(high))
		s.X = apply(s.X, math.Exp)
		c.Series = append(c.Series, s)
	}
	return c
}

func (f figure) percentiles() chart.Chart {
	c := f.chart("Percentiles")
	c.X = chart.Axis{Label: "percentile", Scale: chart.Tail}
	clip := cmp.Or(f.clip, 1)
	c.Y, _, _ = f.axis(clip)
	for _, l := range f.all {
		s := chart.Series{Name: l.name, X: chart.Percentiles(l.count(), clip)}
		s.Y = apply(s.X, l.quantile)
		c.Series = append(c.Series, s)
	}
	return c
}

func apply(values []float64, f func(float64) float64) []float64 {
	results := make([]float64, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}
