package stat

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchproc"

	"github.com/tare/tare/internal/format/benchtext"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/growth"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/distinct"
)

// Describe completes r.Report with what the tables have no need of: each
// benchmark's own name, GOMAXPROCS and notes, and the summaries of a single side.
// It gives rounds to every benchmark if all is set, and otherwise only to those
// whose growth can be fitted. It is called at most once.
func (r *Result) Describe(all bool) {
	if r.paired {
		return
	}
	run := r.Report.Run
	names := make(map[*input]*benchtext.Names)
	for _, in := range r.inputs {
		names[in] = in.Names()
	}
	byBenchmark := make(map[*result.Benchmark]*entry, len(r.entries))
	telling := r.tellingFields()
	for _, e := range r.entries {
		b, p := e.Benchmark, e.parts[0]
		byBenchmark[b] = e
		if p.Origin != nil {
			b.Procs = p.Origin.Procs
		} else {
			_, b.Procs = names[p.input].Split(p.Name)
		}
		if suffix := "-" + strconv.Itoa(b.Procs); b.Procs > 1 || !strings.Contains(p.Name, "/") {
			b.Name = strings.TrimSuffix(b.Name, suffix)
		}
		for _, f := range telling {
			if value := e.group.key.Get(f); value != "" {
				b.Warnings = append(b.Warnings, result.Diagnostic{Code: "configuration", Message: f.Name + ": " + value})
			}
		}
		if base := r.base(e.group); base != 0 {
			message := "the base of this row is " + run.Sides[base].Label
			b.Warnings = append(b.Warnings, result.Diagnostic{Code: "own-base", Message: message})
		}
	}
	r.noteCells()

	if len(run.Sides) == 1 {
		r.Report.Summaries = r.summaries()
	}
	for _, family := range growth.Families(run.Benchmarks) {
		for _, member := range family.Members {
			byBenchmark[member.Benchmark].addRounds()
		}
	}
	for i := 0; all && i < len(r.entries); i++ {
		r.entries[i].addRounds()
	}
}

// tellingFields returns the keys, other than the package, in which groups differ.
// Without them, two benchmarks of a report could look alike.
func (r *Result) tellingFields() []*benchproc.Field {
	first := r.entries[0].group.key
	return slices.DeleteFunc(slices.Clone(first.Projection().FlattenedFields()), func(f *benchproc.Field) bool {
		return f.Name == "pkg" || !slices.ContainsFunc(r.entries, func(e *entry) bool { return e.group.key.Get(f) != first.Get(f) })
	})
}

// noteCells turns the cells' doubts into their benchmarks' warnings.
func (r *Result) noteCells() {
	all := wordings()
	r.eachCell(func(_ *Table, line *Line, side int, cell *Cell) {
		b := line.entry.Benchmark
		add := func(d result.Diagnostic) {
			b.Warnings = distinct.Append(b.Warnings, onSide(d, r.Report.Run.Sides[side], ""))
		}
		if cell.Doubts&mixed != 0 {
			const remedy = "add the key to -row, or to -ignore if they belong together"
			add(result.Diagnostic{Code: "mixed-series", Message: cell.Notes[0], Remedy: remedy})
		}
		for _, w := range all {
			if cell.Doubts&w.doubt != 0 && w.tag != "" {
				add(w.Diagnostic)
			}
		}
	})
}

// summaries returns the cells of a single column, by benchmark and then by unit.
func (r *Result) summaries() []compare.Summary {
	own := make(map[*entry][]compare.Summary, len(r.entries))
	r.eachCell(func(t *Table, line *Line, _ int, cell *Cell) {
		s := compare.Summary{
			Benchmark: line.entry.Benchmark, Unit: t.Unit, N: len(cell.Values),
			Center: cell.Center, Low: cell.Low, High: cell.High,
		}
		if r.DropOutliers && !t.exact {
			// The cell has the range of the values, which is no interval on their mean.
			margin := stats.MeanOf(cell.Values).Margin(compare.Alpha)
			s.Low, s.High = s.Center-margin, s.Center+margin
		}
		if math.IsInf(s.Low, 0) || math.IsInf(s.High, 0) {
			s.Low, s.High = math.NaN(), math.NaN()
		}
		own[line.entry] = append(own[line.entry], s)
	})
	var all []compare.Summary
	for _, e := range r.entries {
		slices.SortStableFunc(own[e], func(a, b compare.Summary) int { return metric.Compare(a.Unit, b.Unit) })
		all = append(all, own[e]...)
	}
	return all
}

// addRounds gives an entry's benchmark its samples. Round i holds each side's i'th.
func (e *entry) addRounds() {
	b := e.Benchmark
	if b.Rounds != nil {
		return
	}
	for _, m := range e.Metrics {
		for side, values := range m.Sides {
			for i, v := range values {
				if i == len(b.Rounds) {
					empty := make([]*result.Sample, len(m.Sides))
					b.Rounds = append(b.Rounds, result.Round{Role: result.Counted, Method: result.Unpaired, Samples: empty})
				}
				samples := b.Rounds[i].Samples
				if samples[side] == nil {
					samples[side] = &result.Sample{Values: make(map[string]float64), Truncated: e.Truncated}
				}
				samples[side].Values[m.Unit] = v
			}
		}
	}
}
