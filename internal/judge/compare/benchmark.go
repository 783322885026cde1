package compare

import (
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// timeWeight is how many times more of a benchmark's confidence its time gets
// than each other unit does. Time is the noisiest, so it needs the most. A scenario's CPU time
// gets as much, since sampling waits for that too.
const timeWeight = 8

// Benchmark returns the rows that compare each head with the base, as they
// stand if sampling ends now for the given reason. When end is result.Settled,
// the number of counted rounds must be one of the looks of package stats.
func Benchmark(b *result.Benchmark, rules result.Rules, end result.End) []Row {
	rounds := b.With(result.Counted)
	alpha := AlphaOf(b, rules, end)
	var rows []Row
	for side := 1; side < len(b.Outcomes); side++ {
		base, head := b.Outcomes[0].State, b.Outcomes[side].State
		row := emptyRow(b, side, metric.Time, rules)
		switch {
		case base == result.Absent && head == result.Absent:
			continue
		case base.Broken() || head.Broken():
			row.Verdict = Failed
			if b.IsPart() {
				rows = append(append(rows, row), failureRows(b, rounds, side, rules, alpha)...)
				continue
			}
		case base == result.Absent:
			row.Verdict = Added
			row.Head = stats.Mean(result.Values(rounds, side, metric.Time))
		case head == result.Absent:
			row.Verdict = Removed
			row.Base = stats.Mean(result.Values(rounds, 0, metric.Time))
		case base == result.Skipped || head == result.Skipped:
			row.Verdict = Skipped
		case len(rounds) == 0 && b.Unreached:
			row.Verdict = Same
		case len(rounds) == 0:
			row.MorePairs = stats.FirstLook
		case b.Spared():
			rows = append(rows, spared(b, rounds, side, rules)...)
			continue
		case b.IsPart():
			rows = append(rows, partRows(b, rounds, side, rules, alpha)...)
			continue
		default:
			rows = append(rows, measured(b, rounds, side, rules, alpha)...)
			rows = append(rows, informationalRows(b, rounds, side, rules, alpha)...)
			continue
		}
		rows = append(rows, row)
	}
	if b.Unproven {
		doubtUnproven(rows)
	}
	return rows
}

// spared returns the rows of a benchmark that is the same by its source, and was run once for its values.
func spared(b *result.Benchmark, rounds []result.Round, side int, rules result.Rules) (rows []Row) {
	for _, unit := range append(result.Units(rounds), result.Counters(rounds)...) {
		s := seriesOf(rounds, side, unit)
		row := s.emptyRow(b, side, rules)
		value := stats.Mean(slices.Concat(result.Values(rounds, 0, unit), result.Values(rounds, side, unit)))
		if s.negligible(value) {
			value = 0
		} else if !b.Unreached {
			row.Change, row.Low, row.High = 0, 0, 0
		}
		row.Base, row.Head, row.Verdict, row.Derived = value, value, Same, unit == metric.Throughput
		rows = append(rows, row)
	}
	return rows
}

// AlphaOf returns a benchmark's part of Alpha, if its sampling ends now for the given reason.
func AlphaOf(b *result.Benchmark, rules result.Rules, end result.End) float64 {
	alpha := wholeAlpha(b, rules)
	if end == result.Settled {
		return alpha * stats.LookShare(len(b.With(result.Counted)))
	}
	return alpha * stats.FinalShare
}

// wholeAlpha returns a benchmark's part of Alpha, for all its chances to stop.
func wholeAlpha(b *result.Benchmark, rules result.Rules) float64 {
	return Alpha * b.Share() / float64(max(rules.Family, 1))
}

// LookFor returns the first look at which a benchmark's intervals would be as narrow as after so
// many more pairs, if they kept the confidence of the given end. A later look has less to spend.
func LookFor(b *result.Benchmark, rules result.Rules, end result.End, morePairs int) int {
	pairs := len(b.With(result.Counted)) + morePairs
	margin := func(n int, alpha float64) float64 {
		return stats.Estimate{Error: 1 / math.Sqrt(float64(n)), N: n}.Margin(alpha)
	}
	wanted, whole := margin(pairs, AlphaOf(b, rules, end)), wholeAlpha(b, rules)
	look := stats.NextLook(pairs - 1)
	for margin(look, whole*stats.LookShare(look)) > wanted {
		look = stats.NextLook(look)
	}
	return look
}

// measured returns a row for each unit, with alpha divided among those that
// need an interval of their own.
func measured(b *result.Benchmark, rounds []result.Round, side int, rules result.Rules, alpha float64) []Row {
	units := gatedUnits(b, rounds)
	times := seriesOf(rounds, side, metric.Time)
	all := make([]series, len(units))
	weights := make([]float64, len(units))
	var total float64
	for i, unit := range units {
		all[i] = seriesOf(rounds, side, unit)
		if isBucketed(b, unit) && len(all[i].base) >= leastConstant {
			all[i].stepped, all[i].allowance = true, bucketWidth
		}
		if step := runtimeStep(b, unit); step > 0 && len(all[i].base) >= leastConstant {
			all[i].stepped, all[i].allowance = true, math.Log1p(step/max(stats.Mean(all[i].base), step))
		}
		switch s := all[i]; {
		case s.constant() || s.zero() || s.power(times) != 0:
		case unit == metric.Time, unit == metric.CPUTime && b.Scenario:
			weights[i] = timeWeight
		default:
			weights[i] = 1
		}
		total += weights[i]
	}

	delays := Delays(rounds, side)
	var rows []Row
	for i, s := range all {
		row := s.emptyRow(b, side, rules)
		alpha := alpha * max(weights[i], 1) / max(total, 1)
		switch power := s.power(times); {
		case len(s.base) == 0:
			// A counter that ran on one side only was neither added nor removed.
			if s.counter || !oneSided(&row, rounds) {
				continue
			}
		case power != 0:
			s.without(delays, power).derive(&row, rows[0], power, rules.Tolerance)
		case s.unit == metric.Time:
			s.without(delays, 1).orCorrected(rounds, side, alpha).judge(&row, rules.Tolerance, alpha)
		default:
			s.judge(&row, rules.Tolerance, alpha)
		}
		rows = append(rows, row)
	}
	if slices.ContainsFunc(rounds, func(r result.Round) bool { return r.Samples[0].Truncated }) {
		doubtTruncated(rows, rules.Tolerance, false)
	}
	return rows
}

// oneSided fills in the row of a unit that no pair has. It reports false if
// neither of the row's sides has the unit at all.
func oneSided(row *Row, rounds []result.Round) bool {
	base, head := result.Values(rounds, 0, row.Unit), result.Values(rounds, row.Side, row.Unit)
	row.Base, row.Head = stats.Mean(base), stats.Mean(head)
	switch {
	case len(base) == 0:
		row.Verdict = Added
	case len(head) == 0:
		row.Verdict = Removed
	}
	return len(base)+len(head) > 0
}
