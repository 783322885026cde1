package compare

import (
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// Samples are the values of one benchmark, where nothing ties those of one side
// to those of another.
type Samples struct {
	Benchmark *result.Benchmark // its rounds are not looked at
	Heads     []int             // the sides to compare with the base
	Metrics   []Metric          // in the order of metric.Compare
	Truncated bool              // go test rounded bytes and allocations down
}

// A Metric is the values in one unit.
type Metric struct {
	Unit  string
	Sides [][]float64 // each in the order taken
	Exact bool        // it is declared not to vary, so one sample is enough
}

// Unpaired returns the verdicts on samples of the benchmarks of run: a row for
// each head and each unit that it or the base has.
//
// A row's base and head are geometric means, and its interval is Welch's, on the
// logarithms. Where some value is not positive, both work on the values themselves.
// The rows that need an interval of their own share Alpha equally.
func Unpaired(run *result.Run, all []Samples) *Report {
	family := 0
	for _, s := range all {
		for _, side := range s.Heads {
			times := s.times(side)
			for _, m := range s.Metrics {
				if m.series(side).needsInterval(times) {
					family++
				}
			}
		}
	}

	report := &Report{Run: run, Rows: make([]Row, 0, family)}
	table := &stats.TTable{Alpha: Alpha / float64(max(family, 1))}
	for _, s := range all {
		for _, side := range s.Heads {
			first, times := len(report.Rows), s.times(side)
			for _, m := range s.Metrics {
				if len(m.Sides[0])+len(m.Sides[side]) == 0 {
					continue
				}
				row := emptyRow(s.Benchmark, side, m.Unit, run.Rules)
				m.judge(&row, times, run.Rules.Tolerance, table)
				report.Rows = append(report.Rows, row)
			}
			s.doubt(report.Rows[first:], times, run.Rules.Tolerance)
		}
	}
	report.Geomeans = geomeans(report.Rows, run.Rules)
	return report
}

func (m Metric) series(side int) series {
	return series{unit: m.Unit, base: m.Sides[0], head: m.Sides[side], floor: metric.Of(m.Unit).Floor}
}

func (s Samples) times(side int) series {
	if len(s.Metrics) > 0 && s.Metrics[0].Unit == metric.Time {
		return s.Metrics[0].series(side)
	}
	return series{}
}

// needsInterval reports whether unpaired values spend any of the report's confidence.
func (s series) needsInterval(times series) bool {
	return len(s.base) > 1 && len(s.head) > 1 && !s.constant() && s.power(times) == 0 && !s.zero()
}

// doubt withdraws the verdicts that one head's rows cannot support.
func (s Samples) doubt(rows []Row, times series, tolerance float64) {
	if s.Truncated {
		doubtTruncated(rows, tolerance, true)
	}
	doubtEmpty(rows, func(Row) bool { return slices.Min(times.head) < emptyLoop })
}

// judge fills in a row, for which at least one side has values.
func (m Metric) judge(row *Row, times series, tolerance float64, table *stats.TTable) {
	s := m.series(row.Side)
	notPositive := func(x float64) bool { return x <= 0 }
	logarithmic := !slices.ContainsFunc(s.base, notPositive) && !slices.ContainsFunc(s.head, notPositive)
	center := func(xs []float64) (stats.Moments, float64) {
		if len(xs) == 0 {
			return stats.Moments{}, math.NaN()
		}
		var moments stats.Moments
		var value float64
		if logarithmic {
			moments = stats.LogMoments(xs)
			value = math.Exp(moments.Mean)
		} else {
			moments = stats.MomentsOf(xs)
			value = moments.Mean
		}
		if !(moments.Variance > 0) {
			value = xs[0] // to the last digit
		}
		if s.negligible(value) {
			value = 0
		}
		return moments, value
	}
	var base, head stats.Moments
	base, row.Base = center(s.base)
	head, row.Head = center(s.head)
	row.Pairs = min(base.N, head.N)
	if row.Pairs == 0 {
		row.Verdict = absence(row.Benchmark.Outcomes[0].State, row.Benchmark.Outcomes[row.Side].State, base.N == 0)
		return
	}
	step := row.Head - row.Base
	row.setChange()
	row.Derived = s.power(times) != 0

	memory := metric.Of(s.unit).Kind == metric.Allocation
	constant := s.constant()
	switch {
	case row.Base == 0 && row.Head == 0 && (constant || memory):
		row.Verdict = Same
	case constant && s.negligible(step) && (row.Pairs > 1 || memory || m.Exact):
		row.stayExactly()
	// A count of bytes or allocations is already a mean over many operations, and no
	// machine's speed enters it.
	case constant && (m.Exact || row.Pairs >= leastConstant || memory && row.Pairs > 1),
		(memory || row.Pairs >= stats.FirstLook) && row.Base == 0 && s.alwaysRose():
		row.moveExactly(step)
	case constant || row.Pairs < 2:
		row.MorePairs = stats.FirstLook - row.Pairs
	default:
		row.bound(base, head, logarithmic, tolerance, table)
	}
}

// alwaysRose reports whether the base is zero in every sample, and the head more in every one.
func (s series) alwaysRose() bool {
	least := slices.Min(s.head)
	return s.negligible(slices.Max(s.base)) && least > 0 && !s.negligible(least)
}

// absence returns the verdict on a row for which one side has no values.
func absence(base, head result.State, baseLacks bool) Verdict {
	switch {
	case base.Broken() || head.Broken():
		return Failed
	case base == result.Skipped || head == result.Skipped:
		return Skipped
	case baseLacks:
		return Added
	}
	return Removed
}

// bound gives a row Welch's interval, and the verdict that it supports.
func (r *Row) bound(base, head stats.Moments, logarithmic bool, tolerance float64, table *stats.TTable) {
	difference, margin := head.Mean-base.Mean, table.Margin(base, head)
	allowed := tolerance * math.Abs(r.Base)
	if logarithmic && r.Base != 0 {
		allowed = math.Log1p(tolerance)
		r.boundRatio(difference, margin, tolerance)
	} else {
		r.boundDifference(difference, margin, tolerance)
	}
	if r.Verdict == Unsure {
		size := math.Abs(difference)
		r.MorePairs = max(table.SamplesFor(base, head, max(size, allowed-size))-r.Pairs, 1)
	}
}
