package stat

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	moremath "github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result/metric"
)

// The words of benchstat's footnotes are kept, since scripts look for them.

// measure fills in the statistics of every cell and column.
func measure(tables []*Table, opts Options) {
	workers := runtime.GOMAXPROCS(0)
	var working sync.WaitGroup
	for worker := range workers {
		working.Go(func() {
			m := newMeter(opts)
			for i, t := range tables {
				// Turning the shares keeps small tables from all falling to one worker.
				share, n := (worker+i)%workers, len(t.Lines)
				for _, line := range t.Lines[n*share/workers : n*(share+1)/workers] {
					m.line(t, line.Cells)
				}
			}
		})
	}
	working.Wait()
	for _, t := range tables {
		for i := range t.Columns {
			t.summarise(i)
		}
	}
}

// A meter computes the cells of one line after another.
type meter struct {
	Options
	ranks stats.RankTest

	single *benchmath.Summary // of some sample of one value
	tooFew []string           // the note on samples that are too small for any difference to show
	needed int                // the samples that are not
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

func (m *meter) line(t *Table, cells []Cell) {
	var base []float64
	for i := range cells {
		cell := &cells[i]
		if cell.Values == nil {
			continue
		}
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

func (m *meter) summarise(cell *Cell, sample *benchmath.Sample, exact bool) {
	var s benchmath.Summary
	switch {
	case exact:
		s = benchmath.AssumeExact.Summary(sample, m.Confidence)
	case m.DropOutliers:
		s = dropOutliers(cell, sample)
	case len(sample.Values) == 1:
		// A file of single results is common, and the note that they all share is slow to word.
		if m.single == nil {
			m.single = new(benchmath.AssumeNothing.Summary(sample, m.Confidence))
		}
		s = *m.single
		s.Center = sample.Values[0]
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

// summarise fills in the geometric means of a column. That of the ratios is over
// the lines that the baseline has too, so it still means something where the sets differ.
func (t *Table) summarise(index int) {
	centers, ratios := make([]float64, 0, len(t.Lines)), make([]float64, 0, len(t.Lines))
	bases, fromZero := 0, false
	for _, line := range t.Lines {
		base, cell := &line.Cells[0], &line.Cells[index]
		if base.Values != nil {
			bases++
		}
		if cell.Values != nil {
			centers = append(centers, cell.Center)
		}
		switch {
		case index == 0 || base.Values == nil || cell.Values == nil:
		case cell.Center == base.Center:
			ratios = append(ratios, 1)
		default:
			ratios, fromZero = append(ratios, cell.Center/base.Center), fromZero || base.Center == 0
		}
	}

	c := &t.Columns[index]
	c.Geomean, c.Ratio = moremath.GeoMean(centers), math.NaN()
	if index > 0 && len(ratios) != bases {
		c.Notes = append(c.Notes, "benchmark set differs from baseline; geomeans may not be comparable")
	}
	if math.IsNaN(c.Geomean) {
		c.Notes = append(c.Notes, "summaries must be >0 to compute geomean")
	}
	if index > 0 && !fromZero {
		c.Ratio = moremath.GeoMean(ratios)
		if math.IsNaN(c.Ratio) {
			c.Notes = append(c.Notes, "ratios must be >0 to compute geomean")
		}
	}
}
