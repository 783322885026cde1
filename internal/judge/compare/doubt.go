package compare

import (
	"math"
	"slices"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// emptyLoop is the time under which an operation does no work on any machine.
const emptyLoop = 0.5e-9

// doubtUnproven withdraws the verdicts of no change: the change may lie in what the samples leave out.
func doubtUnproven(rows []Row) {
	for i := range rows {
		if rows[i].Verdict == Same {
			rows[i].Verdict, rows[i].Doubt = Unsure, Unproven
		}
	}
}

// doubtTruncated withdraws the verdict on a step of one in a count that was
// rounded down: 9 against 10 allocations may be 9.99 against 10.00. A step in
// allocations stands if the bytes moved the same way by a real amount. In saved
// results, where nothing finer is to be had, so does a rise from zero and, if
// there are no bytes to ask, a step among the first few counts.
func doubtTruncated(rows []Row, tolerance float64, saved bool) {
	const few = 4
	var bytesMoved float64
	hasBytes := slices.ContainsFunc(rows, func(row Row) bool { return row.Unit == metric.Bytes })
	for i := range rows {
		row := &rows[i]
		step := row.Head - row.Base
		if metric.Of(row.Unit).Kind != metric.Allocation || !row.Verdict.Differs() {
			continue
		}
		if row.Unit == metric.Bytes && math.Abs(step) > max(1, tolerance*row.Base) {
			bytesMoved = step
		}
		plain := row.Base == 0 && row.Head >= 1 || !hasBytes && math.Abs(step) == 1 && max(row.Base, row.Head) <= few
		if math.Abs(step) > 1 || saved && plain || row.Unit == metric.Allocs && step*bytesMoved > 0 {
			continue
		}
		row.Verdict, row.Doubt = Unsure, BelowResolution
		if row.Base > 0 {
			row.Low, row.High = row.Head/(row.Base+1)-1, (row.Head+1)/row.Base-1
		}
		if row.Low >= -tolerance && row.High <= tolerance {
			row.Verdict, row.Doubt = Same, ""
		}
	}
}

// doubtEmpty withdraws the gains of a head that is at least twice as fast as the
// base, and no slower than an empty loop.
func doubtEmpty(rows []Row, looksEmpty func(Row) bool) {
	for _, time := range rows {
		if time.Unit != metric.Time || time.Verdict != Better || time.Base < 2*time.Head || !looksEmpty(time) {
			continue
		}
		for i, row := range rows {
			// A metric of the benchmark's own need have nothing to do with its loop.
			measured := row.Unit == metric.Time || row.Derived || row.Counter || metric.Of(row.Unit).Kind == metric.Allocation
			if row.Side == time.Side && row.Verdict == Better && measured {
				rows[i].Verdict, rows[i].Doubt = Unsure, Suspect
			}
		}
	}
}

// LooksEmpty reports whether an operation of b takes about as long, on the
// given side, as a turn of a loop that does nothing.
func LooksEmpty(b *result.Benchmark, side int, machine result.Machine) bool {
	limit := max(emptyLoop, 2*machine.EmptyLoop)
	if slices.ContainsFunc(b.With(result.Pilot), func(r result.Round) bool {
		s := r.Samples[side]
		return s != nil && s.Others > s.Wall
	}) {
		limit /= float64(max(b.Procs, 1)) // its operations overlap
	}
	times := result.Values(b.With(result.Counted), side, metric.Time)
	return len(times) > 0 && slices.Min(times) < limit
}
