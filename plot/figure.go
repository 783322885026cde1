package plot

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/latency"
)

// seconds is the unit into which laps in any unit of time are converted.
const seconds = "sec"

// laps is what one Benchmark gave.
type laps struct {
	name, unit      string
	inOrder, sorted []float64

	// whole is not nil if those are only a sample. It has all the laps.
	whole *latency.Distribution
	// nanosecond is the size of one in the unit, to convert what whole says.
	nanosecond float64
}

func lapsOf(b Benchmark) (laps, error) {
	source := b
	for n, ok := source.(named); ok; n, ok = source.(named) {
		source = n.Benchmark
	}
	if source == nil {
		return laps{}, errors.New("a benchmark is nil")
	}

	l := laps{name: b.Name(), unit: b.Unit(), inOrder: b.Float64s()}
	what, _, _ := strings.Cut(l.unit, "/")
	if size := map[string]float64{"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1, "sec": 1}[what]; size > 0 {
		l.unit, l.inOrder = seconds, apply(l.inOrder, func(lap float64) float64 { return lap * size })
	}
	l.sorted = chart.Sorted(l.inOrder)

	if bounded, ok := source.(interface{ Distribution() *latency.Distribution }); ok && len(l.sorted) > 0 {
		if d := bounded.Distribution(); d.Count() > int64(len(l.inOrder)) {
			l.whole, l.nanosecond = d, 1e-9
			if l.unit == "tsc" {
				const many = 1 << 30
				l.nanosecond = many / float64(latency.Count(many).ApproxDuration())
			}
		}
	}
	return l, nil
}

// count returns how many laps there were.
func (l laps) count() float64 {
	if l.whole != nil {
		return float64(l.whole.Count())
	}
	return float64(len(l.sorted))
}

// caveat ends the label of a chart that draws a sample of the laps.
func (l laps) caveat() string {
	return fmt.Sprintf(" (a sample of %d, which may miss the longest)", len(l.inOrder))
}

// quantile needs at least one lap.
func (l laps) quantile(q float64) float64 {
	if l.whole != nil {
		return float64(l.whole.Quantile(q)) * l.nanosecond
	}
	return chart.Quantile(l.sorted, q)
}

// A figure is the laps to plot together.
type figure struct {
	all   []laps
	title string // the name of a benchmark that is alone, which needs no legend
	unit  string
	clip  float64
}

func newFigure(first Benchmark, opts []Option) (figure, error) {
	o := options{benchmarks: []Benchmark{first}}
	for _, opt := range opts {
		if opt == nil {
			continue
		}
		if err := opt.apply(&o); err != nil {
			return figure{}, err
		}
	}
	f := figure{clip: o.clip}
	taken := make(map[string]bool)
	for i, b := range o.benchmarks {
		l, err := lapsOf(b)
		switch {
		case err != nil:
			return figure{}, err
		case i > 0 && l.unit != f.unit:
			return figure{}, fmt.Errorf("laps in %q and in %q cannot share an axis; convert them, and plot those with Values", first.Unit(), b.Unit())
		case len(o.benchmarks) == 1:
			f.title, l.name = l.name, ""
		case l.name == "" || taken[l.name]:
			l.name = strings.TrimSpace(fmt.Sprintf("%s #%d", l.name, i+1))
		}
		f.all, f.unit, taken[l.name] = append(f.all, l), l.unit, true
	}
	return f, nil
}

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
