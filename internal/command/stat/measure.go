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
	ranks      stats.RankTest
	sorter     stats.Sorter
	base, head benchmath.Sample // each in ascending order

	enough    int // samples for the U test to reach Alpha
	notEnough error
	noBounds  []error // the note on an interval that is infinite
}

func newMeter(opts Options) *meter {
	n, ok := stats.RankSamples(opts.Alpha, 9)
	relation := ">="
	if !ok {
		relation, n = ">", 10
	}
	return &meter{Options: opts, enough: n, notEnough: fmt.Errorf("need %s %d samples to detect a difference at alpha level %v", relation, n, opts.Alpha)}
}

func (m *meter) line(t *Table, cells []Cell) {
	for i := range cells {
		cell, sample := &cells[i], &m.head
		if i == 0 {
			sample = &m.base
		}
		if cell.Values == nil {
			continue
		}
		sample.Values = m.sorter.Sorted(sample.Values[:0], cell.Values)
		m.summarise(cell, sample, t.exact)
		if t.Unit == metric.Time && cell.Doubts&mixed == 0 && sample.Values[0] > 0 {
			if _, _, ok := stats.TwoClusters(sample.Values); ok {
				cell.Doubts |= Clusters
			}
		}
		if i > 0 && cells[0].Values != nil && !t.exact {
			cell.P, cell.TestNote = m.test(m.base.Values, m.head.Values)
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
	case m.noBounds != nil && len(sample.Values) == 1:
		// A file of single results is common, and its note is slow to word.
		s = benchmath.Summary{Center: sample.Values[0], Lo: math.Inf(-1), Hi: math.Inf(1), Warnings: m.noBounds}
	default:
		s = benchmath.AssumeNothing.Summary(sample, m.Confidence)
		if s.Warnings != nil {
			if m.noBounds == nil {
				m.noBounds = slices.Clip(s.Warnings)
			}
			s.Warnings = m.noBounds
		}
	}
	cell.Center, cell.Low, cell.High = s.Center, s.Lo, s.Hi
	if cell.Notes == nil {
		cell.Notes = s.Warnings
	} else {
		cell.Notes = append(cell.Notes, s.Warnings...)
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
func (m *meter) test(base, head []float64) (float64, error) {
	switch m.Test {
	case NoTest:
		return 0, nil
	case TTest:
		r, err := moremath.TwoSampleWelchTTest(moremath.Sample{Xs: base}, moremath.Sample{Xs: head}, moremath.LocationDiffers)
		if err != nil {
			return 1, err
		}
		return max(r.P, math.SmallestNonzeroFloat64), nil
	}
	p, ok := m.ranks.P(base, head)
	if ok && math.Abs(p-m.Alpha) < 1e-12 {
		p = roundedAsBenchstat(p, base, head)
	}
	switch {
	case !ok:
		return 1, moremath.ErrSamplesEqual
	case p > m.Alpha && max(len(base), len(head)) < m.enough:
		return p, m.notEnough
	default:
		return p, nil
	}
}

// roundedAsBenchstat returns p with the last digits that benchstat gives it. They
// decide where p is alpha itself, as it can be for three samples a side and 0.1.
func roundedAsBenchstat(p float64, base, head []float64) float64 {
	if r, err := moremath.MannWhitneyUTest(base, head, moremath.LocationDiffers); err == nil && math.Abs(r.P-p) < 1e-12 {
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
