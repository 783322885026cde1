package compare

import (
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// gatedUnits returns the units that share a benchmark's confidence: its metrics, and the counters that a budget limits.
func gatedUnits(b *result.Benchmark, rounds []result.Round) []string {
	unlimited := func(unit string) bool { return !slices.Contains(b.Budgeted, unit) }
	return append(result.Units(rounds), slices.DeleteFunc(result.Counters(rounds), unlimited)...)
}

// informationalRows returns the rows of the counters that no budget limits. They divide an alpha
// of their own, so that asking for them widens no other interval.
func informationalRows(b *result.Benchmark, rounds []result.Round, side int, rules result.Rules, alpha float64) (rows []Row) {
	var all []series
	var varying float64
	for _, unit := range result.Counters(rounds) {
		s := seriesOf(rounds, side, unit)
		if slices.Contains(b.Budgeted, unit) || len(s.base) == 0 {
			continue
		}
		all = append(all, s)
		if !s.constant() && !s.zero() {
			varying++
		}
	}
	for _, s := range all {
		row := s.emptyRow(b, side, rules)
		s.judge(&row, rules.Tolerance, alpha/max(varying, 1))
		row.MorePairs = 0 // none will be taken for its sake
		rows = append(rows, row)
	}
	return rows
}

// emptyRow returns that of the series' unit, whether that is a metric or a counter.
func (s series) emptyRow(b *result.Benchmark, side int, rules result.Rules) Row {
	row := emptyRow(b, side, s.unit, rules)
	if s.counter {
		row.Counter, row.Direction, row.floor = true, metric.Lower, s.floor
	}
	return row
}

// dismissStrays calls a counter the same if its sides differ by no more than the runtime and the method account for.
func (s series) dismissStrays(row *Row, difference stats.Estimate, alpha float64) {
	bounded := s.negligible(math.Abs(difference.Value) + difference.Margin(alpha))
	if row.Verdict == Same || !s.negligible(difference.Value) || !row.Verdict.Differs() && !bounded {
		return
	}
	row.Base, row.Head = stats.Mean(s.base), stats.Mean(s.head)
	row.Verdict, row.Change, row.Low, row.High = Same, math.NaN(), math.NaN(), math.NaN()
}

// Informational reports whether the row is a counter that no budget limits. It holds no sampling open, and stops no gate.
func (r Row) Informational() bool { return r.Counter && !slices.Contains(r.Benchmark.Budgeted, r.Unit) }
