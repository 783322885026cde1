package stat

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	moremath "github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"
	"golang.org/x/perf/benchproc"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result/metric"
)

// The words of benchstat's footnotes are kept, since scripts look for them.

// measure fills in the statistics of every cell and column.
func (r *Result) measure() {
	m := newMeter(r.Options)
	for _, t := range r.Tables {
		for _, line := range t.Lines {
			m.line(t, line)
		}
		for _, side := range t.sides {
			c := t.column(side)
			for _, f := range r.colBy.FlattenedFields() {
				c.Values = append(c.Values, r.sides[side].Get(f))
			}
			t.Columns = append(t.Columns, c)
		}
	}
}

// A meter computes the cells of one line after another.
type meter struct {
	Options
	ranks stats.RankTest

	tooFew []string // the note on samples that are too small for any difference to show
	needed int      // the samples that are not
}

func newMeter(opts Options) *meter {
	needed, reachable := stats.RankSamples(opts.Alpha, mostSamplesNamed-1)
	relation := ">="
	if !reachable {
		relation, needed = ">", mostSamplesNamed
	}
	note := fmt.Sprintf("need %s %d samples to detect a difference at alpha level %v", relation, needed, opts.Alpha)
	return &meter{Options: opts, needed: needed, tooFew: []string{note}}
}

func (m *meter) line(t *Table, line Line) {
	var base []float64
	for i, side := range t.sides {
		cell := line.Cells[side]
		if cell == nil {
			continue
		}
		cell.noteMixture()
		sample := &benchmath.Sample{Values: slices.Clone(cell.Values)}
		slices.Sort(sample.Values)
		m.summarise(cell, sample, t.exact)
		if t.Unit == metric.Time && cell.Doubts&mixed == 0 && sample.Values[0] > 0 {
			if _, _, ok := stats.TwoClusters(sample.Values); ok {
				cell.Doubts |= Clusters
			}
		}
		switch {
		case i == 0:
			base = sample.Values
		case base != nil && !t.exact:
			cell.P, cell.TestNotes = m.test(base, sample.Values)
		}
	}
}

// noteMixture notes the keys in which a cell's series differ, though nothing shows or ignores them.
func (c *Cell) noteMixture() {
	var names []string
	for _, f := range benchproc.NonSingularFields(c.others) {
		names = append(names, f.Name)
	}
	if names != nil {
		c.Notes = append(c.Notes, "benchmarks vary in "+strings.Join(names, ", "))
		c.Doubts |= mixed
	}
}

func (m *meter) summarise(cell *Cell, sample *benchmath.Sample, exact bool) {
	var s benchmath.Summary
	switch {
	case exact:
		s = benchmath.AssumeExact.Summary(sample, m.Confidence)
	case m.DropOutliers:
		s = dropOutliers(cell, sample)
	default:
		s = benchmath.AssumeNothing.Summary(sample, m.Confidence)
	}
	cell.Center, cell.Low, cell.High = s.Center, s.Lo, s.Hi
	for _, warning := range s.Warnings {
		cell.Notes = append(cell.Notes, warning.Error())
	}
}

// dropOutliers removes the values more than 1.5 interquartile ranges beyond a
// quartile, and returns the mean and the range of the rest.
func dropOutliers(cell *Cell, sample *benchmath.Sample) benchmath.Summary {
	sorted := moremath.Sample{Xs: sample.Values, Sorted: true}
	q1, q3 := sorted.Quantile(0.25), sorted.Quantile(0.75)
	outlier := func(x float64) bool { return x < q1-1.5*(q3-q1) || x > q3+1.5*(q3-q1) }
	all := len(cell.Values)
	cell.Values, sample.Values = slices.DeleteFunc(cell.Values, outlier), slices.DeleteFunc(sample.Values, outlier)
	kept := len(cell.Values)
	s := benchmath.Summary{Center: moremath.Mean(cell.Values), Lo: sample.Values[0], Hi: sample.Values[kept-1]}
	if 10*(all-kept) > all {
		cell.Doubts |= Outliers
		s.Warnings = []error{errors.New("more than a tenth of the values were dropped as outliers")}
	}
	return s
}

// test returns the p-value for two samples in ascending order, and any note on it.
func (m *meter) test(base, head []float64) (p float64, notes []string) {
	switch m.Test {
	case NoTest:
		return 0, nil
	case TTest:
		r, err := moremath.TwoSampleWelchTTest(moremath.Sample{Xs: base}, moremath.Sample{Xs: head}, moremath.LocationDiffers)
		if err != nil {
			return 1, []string{err.Error()}
		}
		return max(r.P, math.SmallestNonzeroFloat64), nil
	}
	p, ok := m.ranks.P(base, head)
	if !ok {
		return 1, []string{moremath.ErrSamplesEqual.Error()}
	}
	if math.Abs(p-m.Alpha) < roundingSlack {
		p = roundedAsBenchstat(p, base, head)
	}
	if p > m.Alpha && max(len(base), len(head)) < m.needed {
		return p, m.tooFew
	}
	return p, nil
}

const (
	mostSamplesNamed = 10    // by benchstat's note on too few; it says only that more are needed
	roundingSlack    = 1e-12 // the most by which two ways to the same p-value differ
)

// roundedAsBenchstat returns p with the last digits that benchstat gives it. They
// decide where p is alpha itself, as it can be for three samples a side and 0.1.
func roundedAsBenchstat(p float64, base, head []float64) float64 {
	if r, err := moremath.MannWhitneyUTest(base, head, moremath.LocationDiffers); err == nil && math.Abs(r.P-p) < roundingSlack {
		return r.P
	}
	return p
}

// column returns a side's column with its geometric means. That of the ratios is over
// the lines that the baseline has too, so it still means something where the sets differ.
func (t *Table) column(side int) Column {
	var centers, ratios []float64
	isHead, lacking, fromZero := side != t.sides[0], false, false
	for _, line := range t.Lines {
		base, cell := line.Cells[t.sides[0]], line.Cells[side]
		if cell != nil {
			centers = append(centers, cell.Center)
		}
		switch {
		case base == nil:
		case cell == nil:
			lacking = true
		case cell.Center == base.Center:
			ratios = append(ratios, 1)
		default:
			ratios, fromZero = append(ratios, cell.Center/base.Center), fromZero || base.Center == 0
		}
	}

	c := Column{Side: side, Geomean: moremath.GeoMean(centers), Ratio: math.NaN()}
	if lacking {
		c.Notes = append(c.Notes, "benchmark set differs from baseline; geomeans may not be comparable")
	}
	if math.IsNaN(c.Geomean) {
		c.Notes = append(c.Notes, "summaries must be >0 to compute geomean")
	}
	if isHead && !fromZero {
		c.Ratio = moremath.GeoMean(ratios)
		if math.IsNaN(c.Ratio) {
			c.Notes = append(c.Notes, "ratios must be >0 to compute geomean")
		}
	}
	return c
}
