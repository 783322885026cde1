// Package plot draws the laps of a benchmark as SVG: in order, as a density, and
// by percentile. It takes the benchmarks and stopwatches of package latency, or
// any values.
//
// It has the API of github.com/loov/hrplot, so this is enough to switch:
//
//	import hrplot "github.com/tare/tare/plot"
//
// A plot is 800 by 300 pixels, and light or dark as its viewer prefers. A file is
// under 200 KB however many laps there are, and is written whole or not at all.
// An axis is logarithmic where the laps are all above zero and a tail would
// otherwise flatten the rest. Values that are not finite are left out, and if
// none remain the plot says "no data".
package plot

import (
	"errors"
	"fmt"

	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/sys/atomicfile"
)

// A Benchmark is some laps to plot. One that keeps only a sample of them must also
// have the method Distribution() *latency.Distribution, which gives them all.
type Benchmark interface {
	// Name may be empty.
	Name() string
	// Unit is that of the laps. Those in ns, us, µs, ms or s get an axis of time.
	Unit() string
	// Float64s returns the laps in the order in which they ran. No plot changes them.
	Float64s() []float64
}

// Values returns a Benchmark that has the given values, which it does not copy.
func Values(name, unit string, values []float64) Benchmark { return given{name, unit, values} }

type given struct {
	name, unit string
	values     []float64
}

func (g given) Name() string        { return g.name }
func (g given) Unit() string        { return g.unit }
func (g given) Float64s() []float64 { return g.values }

// Named returns b under another name, for a title or a legend.
func Named(name string, b Benchmark) Benchmark { return named{b, name} }

type named struct {
	Benchmark
	name string
}

func (n named) Name() string { return n.name }

// An Option changes a plot.
type Option interface{ apply(*options) error }

type options struct {
	benchmarks []Benchmark
	clip       float64 // zero for each plot's default
}

type option func(*options) error

func (o option) apply(to *options) error { return o(to) }

// ClipPercentile ends the axis of the laps at a percentile, given as a fraction
// such as 0.99. By default Density ends there, and the others show every lap.
func ClipPercentile(percentile float64) Option {
	return option(func(o *options) error {
		if !(percentile > 0 && percentile <= 1) {
			return fmt.Errorf("ClipPercentile(%v) needs a fraction above 0 and at most 1, such as 0.99", percentile)
		}
		o.clip = percentile
		return nil
	})
}

// Overlay draws more benchmarks on the same axes, with a legend. They must be in
// the unit of the first, or all in units of time.
func Overlay(others ...Benchmark) Option {
	return option(func(o *options) error {
		o.benchmarks = append(o.benchmarks, others...)
		return nil
	})
}

// All writes the plots of Line, Density and Percentiles to one file, one above another.
func All(svgfile string, b Benchmark, opts ...Option) error {
	return write(svgfile, b, opts, figure.line, figure.density, figure.percentiles)
}

// Line plots the laps in the order in which they ran, which shows warm-up, drift
// and pauses. Where many laps share a pixel, it spans their shortest and
// longest, and draws a line through their median.
func Line(svgfile string, b Benchmark, opts ...Option) error {
	return write(svgfile, b, opts, figure.line)
}

// Density plots how common each length of lap is, which shows separate clusters.
func Density(svgfile string, b Benchmark, opts ...Option) error {
	return write(svgfile, b, opts, figure.density)
}

// Percentiles plots the laps by percentile, on an axis that gives as much room
// to p99 to p99.9 as to p90 to p99.
func Percentiles(svgfile string, b Benchmark, opts ...Option) error {
	return write(svgfile, b, opts, figure.percentiles)
}

func write(path string, b Benchmark, opts []Option, plots ...func(figure) chart.Chart) error {
	f, err := newFigure(b, opts)
	if path == "" {
		err = errors.New("the file has no name")
	}
	if err == nil {
		var charts []chart.Chart
		for _, plot := range plots {
			charts = append(charts, plot(f))
		}
		err = atomicfile.Write(path, chart.Stack(charts...))
	}
	if err != nil {
		return fmt.Errorf("plot: %w", err)
	}
	return nil
}
