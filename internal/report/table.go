package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tare/tare/internal/compare"
	"github.com/tare/tare/internal/result"
)

// A table fills in the rows and footnotes of a Document.
type table struct {
	*Document
	run *result.Run
}

// urgency orders verdicts by how much a reader needs to see them.
func urgency(v compare.Verdict) int {
	return slices.Index([]compare.Verdict{
		compare.Failed, compare.Worse, compare.Better, compare.Changed, compare.Unsure,
		compare.Added, compare.Removed, compare.Skipped, compare.Same,
	}, v)
}

// addRows adds a section for each package. Packages, and the benchmarks in them,
// come in the order of their most urgent row, and a benchmark's rows stay together.
func (t table) addRows(rows []compare.Row) {
	type rank struct{ urgency, position int }
	packages, benchmarks := make(map[string]rank), make(map[*result.Benchmark]rank)
	for i, row := range slices.Backward(rows) {
		p, okPackage := packages[row.Benchmark.Package]
		b, okBenchmark := benchmarks[row.Benchmark]
		u := urgency(row.Verdict)
		if !okPackage {
			p.urgency = u
		}
		if !okBenchmark {
			b.urgency = u
		}
		packages[row.Benchmark.Package], benchmarks[row.Benchmark] = rank{min(p.urgency, u), i}, rank{min(b.urgency, u), i}
	}
	byRank := func(a, b rank) int { return cmp.Or(a.urgency-b.urgency, a.position-b.position) }
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b compare.Row) int {
		return cmp.Or(byRank(packages[a.Benchmark.Package], packages[b.Benchmark.Package]), byRank(benchmarks[a.Benchmark], benchmarks[b.Benchmark]))
	})

	t.Columns = []Column{{"benchmark", false}, {"unit", false}, {"base", true}, {"head", true}, {"change", true}, {"95% interval", true}, {"verdict", false}}
	if len(t.run.Sides) > 2 {
		t.Columns = slices.Insert(t.Columns, 1, Column{Name: "side"})
	}
	name := namer(t.run)
	for i, row := range rows {
		if i == 0 || row.Benchmark.Package != rows[i-1].Benchmark.Package {
			t.Sections = append(t.Sections, Section{Caption: row.Benchmark.Package})
		}
		line := t.line(name(row.Benchmark), row)
		if i == 0 || row.Benchmark != rows[i-1].Benchmark || row.Side != rows[i-1].Side {
			line.Footnotes = t.footnotes(row)
		}
		section := &t.Sections[len(t.Sections)-1]
		section.Lines = append(section.Lines, line)
	}
}

// namer returns a function that names a benchmark, with its GOMAXPROCS only if
// the run has more than one.
func namer(run *result.Run) func(*result.Benchmark) string {
	several := slices.ContainsFunc(run.Benchmarks, func(b *result.Benchmark) bool { return b.Procs != run.Benchmarks[0].Procs })
	return func(b *result.Benchmark) string {
		name := cmp.Or(b.Name, "Benchmark")
		if several {
			name += "-" + strconv.Itoa(b.Procs)
		}
		return name
	}
}

// addGeomeans adds the mean of the times, and of any other unit that is shown
// and does not just restate them.
func (t table) addGeomeans(means, shown []compare.Row) {
	var section Section
	for _, mean := range means {
		if mean.Unit == result.Time || slices.ContainsFunc(shown, func(row compare.Row) bool { return row.Unit == mean.Unit && !row.Derived }) {
			line := t.line("geomean", mean)
			// Its interval is the mean of the rows', too wide to be worth a verdict.
			line.Verdict, line.Cells[len(line.Cells)-1] = "", ""
			section.Lines = append(section.Lines, line)
		}
	}
	if len(section.Lines) > 0 {
		t.Sections = append(t.Sections, section)
	}
}

func (t table) line(name string, row compare.Row) Line {
	change, interval := percent(row.Change), ""
	switch ratio := row.Head / row.Base; {
	case row.Doubt == compare.Suspect:
		change = ""
	case ratio >= 1.995 && row.Base > 0:
		change += " (" + factor(ratio) + ")"
		fallthrough
	default:
		if row.Low < row.High {
			interval = percent(row.Low) + " to " + percent(row.High)
		}
	}
	verdict := cmp.Or(string(row.Doubt), string(row.Verdict))
	if row.Benchmark != nil && row.Verdict == compare.Unsure && !row.Derived && moreSeconds(row) > 0 {
		verdict += ", needs about " + seconds(moreSeconds(row)) + " more"
	}
	unit := row.Unit
	if math.IsNaN(row.Base) && math.IsNaN(row.Head) {
		unit = ""
	}
	cells := []string{name, unit, quantity(row.Base, row.Unit), quantity(row.Head, row.Unit), change, interval, verdict}
	if len(t.run.Sides) > 2 {
		cells = slices.Insert(cells, 1, t.run.Sides[row.Side].Label)
	}
	return Line{Cells: cells, Verdict: row.Verdict}
}

// footnotes returns the numbers of the notes on a benchmark, adding those that are new.
func (t table) footnotes(row compare.Row) []int {
	var numbers []int
	for _, note := range notes(t.run, row) {
		at := slices.IndexFunc(t.Footnotes, func(old Footnote) bool { return old.Text == note.Text })
		if at < 0 {
			at, t.Footnotes = len(t.Footnotes), append(t.Footnotes, note)
		}
		numbers = append(numbers, at+1)
	}
	return numbers
}

// notes returns all that qualifies the benchmark of a row.
func notes(run *result.Run, row compare.Row) []Footnote {
	var all []Footnote
	b := row.Benchmark
	base, head := b.Outcomes[0], b.Outcomes[row.Side]
	explain := func(where string, o result.Outcome) {
		switch o.State {
		case result.Skipped:
			all = append(all, Footnote{Text: fmt.Sprintf("skipped %s: %s", where, o.Reason)})
		case result.Failed:
			all = append(all, Footnote{Text: fmt.Sprintf("failed %s: %s", where, o.Reason), Output: o.Output})
		case result.Hung:
			all = append(all, Footnote{Text: fmt.Sprintf("hung %s: %s", where, o.Reason), Remedy: "if it is only slow, raise -timeout"})
		}
	}
	if compare.SameFailure(base, head) {
		explain("on both sides", head)
	} else {
		explain("in base, "+run.Sides[0].Label, base)
		explain("in head, "+run.Sides[row.Side].Label, head)
	}
	if b.Grafted {
		all = append(all, Footnote{Text: "head added or edited this benchmark, so head's version ran on both sides", Remedy: "-graft=false runs each side's own"})
	}
	for _, w := range b.Warnings {
		all = append(all, Footnote{Text: w.Message, Remedy: w.Remedy})
	}
	return all
}
