package stat

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tare/tare/internal/format/benchtext"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/gate"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// Gate returns the answer on the verdicts, and on all that the inputs tell of failures.
func (r *Result) Gate(opts gate.Options) gate.Answer {
	run := *r.Report.Run
	run.Budgets, run.More, run.Gate, run.Strict = nil, nil, result.Gate{}, false // those are for tare report
	report := &compare.Report{Run: &run}
	if r.paired {
		report.Rows = slices.Concat(r.Report.Rows, r.unsampled())
		return gate.Judge(report, opts)
	}
	for _, e := range r.entries {
		for _, row := range e.rows {
			if row.Verdict != compare.Removed || !e.unasked(row.Unit) {
				report.Rows = append(report.Rows, row)
			}
		}
	}
	opts.Failures = r.failures()
	return gate.Judge(report, opts)
}

// unsampled returns the rows of a saved comparison that have no line, for want of samples.
func (r *Result) unsampled() (rows []compare.Row) {
	saved := r.inputs[0].run
	for _, b := range saved.Benchmarks {
		if len(b.With(result.Counted)) == 0 {
			rows = append(rows, compare.Benchmark(b, saved.Rules, b.End)...)
		}
	}
	return rows
}

// unasked reports whether the base has a unit only because tare, unlike go test, always measures it.
func (e *entry) unasked(unit string) bool {
	base := e.parts[0].input
	byTare := base.run != nil || base.Marked || e.has(metric.CPUTime)
	kind := metric.Of(unit).Kind
	return byTare && (kind == metric.Allocation || kind == metric.Usage)
}

// failures returns all that went wrong in the making of the inputs, whatever the filter.
func (r *Result) failures() (all []gate.Failure) {
	for _, in := range r.inputs {
		side := gate.Unplaced
		if len(in.columns) == 1 {
			side = in.columns[0]
		}
		for _, f := range in.failures(r.inputs[0]) {
			f.File, f.Side = in.label, side
			all = append(all, f)
		}
	}
	return all
}

// failures returns the input's own. How the base ends shows how a whole file would.
func (in *input) failures(base *input) (all []gate.Failure) {
	for _, e := range in.Endings {
		if e.Outcome.State.Broken() {
			all = append(all, gate.Failure{Name: e.Name, Reason: e.Outcome.Reason})
		}
	}
	for _, d := range in.Deaths {
		all = append(all, gate.Failure{Package: d.Package, Reason: d.Reason, Fatal: true})
	}
	for _, s := range in.Series {
		for i, unit := range s.Shape.Units {
			switch {
			case unit.Tidy != metric.FailureRate || slices.Max(s.Values(i)) == 0:
			case slices.Max(s.Values(i)) < 1:
				all = append(all, gate.Failure{Name: s.Name, Reason: "some requests or checks failed"})
			default:
				all = append(all, gate.Failure{Name: s.Name, Reason: "every request or check of a run failed"})
			}
		}
	}
	if in.Crossed {
		all = append(all, gate.Failure{Name: result.LoadBenchmark, Reason: "a threshold of k6 was crossed"})
	}
	if at := slices.IndexFunc(in.Problems, func(p benchtext.Problem) bool { return p.Lost }); at >= 0 {
		all = append(all, gate.Failure{Reason: fmt.Sprint("see what is said of line ", in.Problems[at].Line), Lost: true})
	}
	switch {
	case in.Cut:
		all = append(all, gate.Failure{Reason: "it breaks off", Cut: true})
	case in != base && in.Unclosed && !in.Marked && (in.Closed || !base.Unclosed || base.Marked):
		all = append(all, gate.Failure{Reason: "neither PASS nor ok follows its results", Cut: true})
	}
	return all
}

// A FailedError says that an input other than the first tells of failures, and has no results.
type FailedError struct{ error }

// firstFailure returns the first thing that went wrong in the making of an input, or nothing.
func (in *input) firstFailure() string {
	for _, f := range in.failures(in) {
		if !f.Cut && !f.Lost {
			return cmp.Or(f.Name, f.Package, "go test") + ": " + f.Reason
		}
	}
	return ""
}
