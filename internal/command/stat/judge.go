package stat

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// judge makes r.Report, and ties its rows to the tables' lines.
func (r *Result) judge(rules result.Rules) {
	r.gather()
	r.paired = r.keepsPairs()
	if r.paired {
		r.Report = r.judgeSaved(rules)
	} else {
		r.Report = r.judgeUnpaired(rules)
	}

	rest := r.Report.Rows
	for _, e := range r.entries {
		n := 0
		for n < len(rest) && rest[n].Benchmark == e.Benchmark {
			n++
		}
		e.rows, rest = rest[:n], rest[n:]
	}
	for _, t := range r.Tables {
		t.Base = r.base(t.Lines[0].entry.group)
		for side := range r.sides {
			if slices.ContainsFunc(t.Lines, func(line Line) bool { return t.Verdict(&line, side) != nil }) {
				t.Heads = append(t.Heads, side)
			}
		}
	}
}

// Verdict returns the verdict that a line of t shows on a side, or nil. It goes beside
// the head's cell or, if the head has none anywhere, beside the base's.
func (t *Table) Verdict(line *Line, side int) *compare.Row {
	for i := range line.entry.rows {
		row := &line.entry.rows[i]
		if row.Side == side && row.Unit == t.Unit && (line.Cells[side] != nil || math.IsNaN(row.Head) && line.Cells[t.Base] != nil) {
			return row
		}
	}
	return nil
}

// base returns the side with which the entries of g are compared. Where the
// columns are the inputs, that is the first input. Otherwise each group has its own.
func (r *Result) base(g *group) int {
	if r.byFile {
		return 0
	}
	return g.sides[0]
}

// gather gives each entry the values in its cells.
func (r *Result) gather() {
	sides := len(r.sides)
	tables := slices.Clone(r.Tables)
	slices.SortStableFunc(tables, func(a, b *Table) int { return metric.Compare(a.Unit, b.Unit) })
	for _, t := range tables {
		for _, line := range t.Lines {
			e := line.entry
			if len(e.Metrics) == 0 || e.Metrics[len(e.Metrics)-1].Unit != t.Unit {
				e.Metrics = append(e.Metrics, compare.Metric{Unit: t.Unit, Sides: make([][]float64, sides), Exact: t.exact})
			}
			for side, cell := range line.Cells {
				if side == r.base(e.group) {
					side = 0
				}
				if cell != nil {
					e.Metrics[len(e.Metrics)-1].Sides[side] = cell.Values
				}
			}
		}
	}
}

func (r *Result) judgeUnpaired(rules result.Rules) *compare.Report {
	run := &result.Run{Version: result.Version, Rules: rules, Machine: machineOf(r.inputs)}
	var labels []string
	var heads []int
	for side, key := range r.sides {
		labels = append(labels, key.StringValues())
		run.Sides = append(run.Sides, result.Side{Label: labels[side]})
		heads = append(heads, side)
	}
	run.Title = labels[0]
	if len(labels) > 1 {
		run.Title = strings.Join(labels[1:], ", ") + " against " + labels[0]
	}

	endings := r.endings()
	all := make([]compare.Samples, len(r.entries))
	for i, e := range r.entries {
		e.Heads = heads[1:]
		if !r.byFile {
			e.Heads = e.group.sides[1:]
		}
		e.Truncated = e.truncated()
		e.Benchmark.Outcomes = make([]result.Outcome, len(labels))
		for side := range labels {
			e.Benchmark.Outcomes[side] = e.outcome(side, endings)
		}
		all[i] = e.Samples
		run.Benchmarks = append(run.Benchmarks, e.Benchmark)
	}
	return compare.Unpaired(run, all)
}

// judgeSaved gives the verdicts of a saved comparison, which come from its pairs,
// on all of it that passed the filter.
func (r *Result) judgeSaved(rules result.Rules) *compare.Report {
	run := *r.inputs[0].run
	run.Rules.Tolerance, run.Rules.Directions = rules.Tolerance, rules.Directions
	run.Benchmarks = nil
	kept := make(map[*result.Benchmark]*entry)
	for _, e := range r.entries {
		e.Benchmark = e.parts[0].Origin
		kept[e.Benchmark] = e
		run.Benchmarks = append(run.Benchmarks, e.Benchmark)
	}
	report := compare.Run(&run)
	filtered := func(row compare.Row) bool {
		if row.Benchmark == nil {
			return !slices.ContainsFunc(r.Tables, func(t *Table) bool { return t.Unit == row.Unit })
		}
		return row.Verdict != compare.Failed && !kept[row.Benchmark].has(row.Unit)
	}
	report.Rows, report.Geomeans = slices.DeleteFunc(report.Rows, filtered), slices.DeleteFunc(report.Geomeans, filtered)
	return report
}

// has reports whether an entry has values in a unit.
func (e *entry) has(unit string) bool {
	return slices.ContainsFunc(e.Metrics, func(m compare.Metric) bool { return m.Unit == unit })
}

// truncated reports whether go test rounded any side's bytes and allocations down.
func (e *entry) truncated() bool {
	fractional := func(x float64) bool { return x != math.Trunc(x) }
	return slices.ContainsFunc(e.parts, func(p part) bool {
		for i, unit := range p.Shape.Units {
			if metric.Of(unit.Tidy).Kind == metric.Allocation && slices.ContainsFunc(p.Values(i), fractional) {
				return false
			}
		}
		return !p.input.Unrounded
	})
}

// An endingKey is a benchmark, or the parent of some, on one side. It has no
// package, since a benchmark that fails at once comes before the line that names that.
// The key of a test binary that died has only its package.
type endingKey struct {
	side      int
	name, pkg string
}

// endings returns the benchmarks that failed or skipped themselves, if the sides are the inputs.
func (r *Result) endings() map[endingKey]result.Outcome {
	all := make(map[endingKey]result.Outcome)
	for side, key := range r.sides {
		for _, in := range r.inputs {
			if !r.byFile || in.label != key.StringValues() {
				continue
			}
			for _, e := range in.Endings {
				// The first says most: a crash, or the leaf before its parent.
				k := endingKey{side: side, name: e.Name}
				all[k] = cmp.Or(all[k], e.Outcome)
			}
			for _, d := range in.Deaths {
				k := endingKey{side: side, pkg: d.Package}
				all[k] = cmp.Or(all[k], result.Outcome{State: result.Failed, Reason: d.Reason})
			}
		}
	}
	return all
}

// outcome returns what became of an entry on a side.
func (e *entry) outcome(side int, endings map[endingKey]result.Outcome) result.Outcome {
	if slices.ContainsFunc(e.Metrics, func(m compare.Metric) bool { return m.Sides[side] != nil }) {
		return result.Outcome{State: result.Runs}
	}
	// Go reports an early failure without GOMAXPROCS, and one in a parent under the parent's name.
	full := e.parts[0].Name
	names := []string{full}
	if stem := strings.TrimRight(full, "0123456789"); stem != full && strings.HasSuffix(stem, "-") {
		names = append(names, stem[:len(stem)-1])
	}
	for i := strings.LastIndexByte(full, '/'); i >= 0; i = strings.LastIndexByte(full[:i], '/') {
		names = append(names, full[:i])
	}
	for _, name := range names {
		if o, ok := endings[endingKey{side: side, name: name}]; ok {
			return o
		}
	}
	if o, ok := endings[endingKey{side: side, pkg: e.parts[0].Config.Get("pkg")}]; ok {
		return o
	}
	return result.Outcome{State: result.Absent}
}

// machineOf returns what the first result says of its machine.
func machineOf(inputs []*input) result.Machine {
	for _, in := range inputs {
		if len(in.Series) > 0 {
			c := in.Series[0].Config
			return result.Machine{OS: c.Get("goos"), Arch: c.Get("goarch"), CPU: c.Get("cpu")}
		}
	}
	return result.Machine{}
}
