package report

import (
	"strings"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
)

// brief arranges a comparison for a commit message: a table of what changed, and a
// sentence on each other verdict. It gives no advice on how to measure.
func brief(r *compare.Report, opts Options) []document.Block {
	rows := telling(r, opts)
	// A benchmark's time is worth seeing beside any other change in it, and beside a warning.
	tabled := make(map[*result.Benchmark]bool)
	for _, row := range rows {
		tabled[row.Benchmark] = tabled[row.Benchmark] || opts.All || needsLine(row)
	}
	shown := only(rows, func(row compare.Row) bool { return tabled[row.Benchmark] && (opts.All || !row.Derived) })
	t := newTable(r, shown, withoutAdvice)
	if len(shown) == 0 {
		t.Sections = nil // a mean of no change
	}

	var remarks []string
	// A benchmark's first row, its time, speaks for the others that agree with it or are the same.
	var rest []compare.Row
	var first compare.Row
	for _, row := range r.Rows {
		isFirst := row.Benchmark != first.Benchmark || row.Side != first.Side
		if isFirst {
			first = row
		}
		differs := row.Verdict != first.Verdict && row.Verdict != compare.Same && !row.Derived
		if !tabled[row.Benchmark] && (isFirst || differs) {
			rest = append(rest, row)
		}
	}
	for _, alike := range mostUrgentFirst(rest, func(row compare.Row) string { return briefLead(r.Run, row) }) {
		var names []string
		for _, row := range alike {
			names = distinct.Append(names, briefName(r.Run, row))
		}
		remarks = append(remarks, briefLead(r.Run, alike[0])+": "+phrase.Some(names)+".")
	}
	return t.blocks(remarks)
}

// needsLine reports whether even a brief report gives a row in full.
func needsLine(row compare.Row) bool {
	return row.Verdict.Differs() || row.Verdict == compare.Failed || row.Doubt != "" || len(row.Benchmark.Warnings) > 0
}

// withoutAdvice leaves out how much longer a row needs.
func withoutAdvice(line *document.Line, _ compare.Row) {
	verdict := &line.Cells[len(line.Cells)-1]
	*verdict, _, _ = strings.Cut(*verdict, ",")
}

func briefLead(run *result.Run, row compare.Row) string {
	switch {
	case row.Benchmark.Unreached:
		return "Not reached by the change"
	case unmeasured(row):
		return "Not measured"
	case row.Verdict == compare.Same:
		return "The same within ±" + strings.TrimPrefix(document.Percent(run.Rules.Tolerance), "+")
	}
	return strings.ToUpper(string(row.Verdict[:1])) + string(row.Verdict[1:])
}

// briefName names a row, with its interval if it is unsure.
func briefName(run *result.Run, row compare.Row) string {
	name := namer(run)(row.Benchmark)
	if run.NamesHeads() && !row.Benchmark.Unreached {
		name += " in " + run.Sides[row.Side].Label
	}
	if row.Verdict != compare.Unsure || unmeasured(row) {
		return name
	}
	if row.Unit != metric.Time {
		name += " " + row.Unit
	}
	if interval := document.Interval(row.Low, row.High, document.Percent); interval != "" {
		name += " (" + interval + ")"
	}
	return name
}
