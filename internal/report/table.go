package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
)

// A table fills in the rows and footnotes of a comparison.
type table struct {
	*document.Table
	run *result.Run

	// adorn, if not nil, adds to each line what only a page shows.
	adorn func(*document.Line, compare.Row)
}

// newTable returns the table of some of the rows of r. It has a section for each
// package, in which a benchmark's rows stay together.
func newTable(r *compare.Report, shown []compare.Row, adorn func(*document.Line, compare.Row)) table {
	columns := document.Columns("benchmark", "unit", ">base?", ">head?", ">change", ">95% interval?", "verdict")
	if r.Run.NamesHeads() {
		columns = slices.Insert(columns, 1, headColumn(r.Run))
	}
	t := table{&document.Table{Columns: columns}, r.Run, adorn}
	name := namer(r.Run)
	for _, inPackage := range mostUrgentFirst(shown, packageOf) {
		for _, rows := range mostUrgentFirst(inPackage, benchmarkOf) {
			for i, row := range rows {
				line := t.line(name(row.Benchmark), row)
				if i == 0 || row.Side != rows[i-1].Side {
					line.Footnotes = t.Cite(notes(r.Run, row)...)
				}
				t.Add(row.Benchmark.Package, line)
			}
		}
	}
	t.addGeomeans(r.Geomeans, shown)
	return t
}

// headColumn returns the column that says which head a row judges.
func headColumn(run *result.Run) document.Column {
	if run.Rivals {
		return document.Column{Name: "rival"}
	}
	return document.Column{Name: "side"}
}

// blocks returns the table, unless it is empty, and then the remarks.
func (t table) blocks(remarks []string) (blocks []document.Block) {
	if len(t.Sections) > 0 {
		blocks = append(blocks, t.Table)
	}
	return append(blocks, document.Paragraphs(remarks...)...)
}

// urgency orders verdicts by how much a reader needs to see them.
func urgency(v compare.Verdict) int {
	return slices.Index([]compare.Verdict{
		compare.Failed, compare.Worse, compare.Better, compare.Changed, compare.Unsure,
		compare.Added, compare.Removed, compare.Skipped, compare.Same,
	}, v)
}

// mostUrgentFirst groups rows, and orders the groups by their most urgent row.
func mostUrgentFirst[K comparable](rows []compare.Row, key func(compare.Row) K) [][]compare.Row {
	byUrgency := func(a, b compare.Row) int { return urgency(a.Verdict) - urgency(b.Verdict) }
	return slices.SortedStableFunc(slices.Values(distinct.Group(rows, key)), func(a, b []compare.Row) int {
		return byUrgency(slices.MinFunc(a, byUrgency), slices.MinFunc(b, byUrgency))
	})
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
	section := document.Section{Totals: true}
	for _, mean := range means {
		if mean.Unit == metric.Time || slices.ContainsFunc(shown, func(row compare.Row) bool { return row.Unit == mean.Unit && !row.Derived }) {
			line := t.line("geomean", mean)
			// Its interval is the mean of the rows', too wide to be worth a verdict.
			line.Tone, line.Cells[len(line.Cells)-1] = "", ""
			section.Lines = append(section.Lines, line)
		}
	}
	if len(section.Lines) > 0 {
		t.Sections = append(t.Sections, section)
	}
}

func (t table) line(name string, row compare.Row) document.Line {
	change, interval := Change(row), document.Interval(row.Low, row.High, document.Percent)
	if row.Doubt == compare.Suspect {
		change, interval = "", ""
	}
	verdict := cmp.Or(string(row.Doubt), string(row.Verdict))
	switch {
	case row.Benchmark == nil || row.Verdict != compare.Unsure || row.Derived:
	case row.Benchmark.Method == result.Unpaired && row.MorePairs > 0:
		verdict += ", needs about " + phrase.Count(row.MorePairs, "more sample") + " a side"
	case row.WorthMoreTime() && practicalSeconds(row) > 0:
		verdict += ", needs about " + document.Seconds(practicalSeconds(row)) + " more"
	}
	unit := row.Unit
	if math.IsNaN(row.Base) && math.IsNaN(row.Head) {
		unit = ""
	}
	cells := []string{name, unit, document.Quantity(row.Base, row.Unit), document.Quantity(row.Head, row.Unit), change, interval, verdict}
	if t.run.NamesHeads() {
		cells = slices.Insert(cells, 1, t.run.Sides[row.Side].Label)
	}
	line := document.Line{Cells: cells, Tone: Tone(row.Verdict), Group: string(row.Verdict), Weight: weightOf(row)}
	if t.adorn != nil {
		t.adorn(&line, row)
	}
	return line
}

// Change writes a row's change as a percentage and, from +100% once rounded, as a factor too.
func Change(row compare.Row) string {
	const doubled = 1.995
	if ratio := row.Head / row.Base; ratio >= doubled && row.Base > 0 {
		return document.Percent(row.Change) + " (" + document.Factor(ratio) + ")"
	}
	return document.Percent(row.Change)
}

// weightOf ranks the rows of one tone: by the size of their change, after those
// that have none to give, such as a failure or a rise from zero.
func weightOf(row compare.Row) float64 {
	if math.IsNaN(row.Change) && row.Verdict != compare.Same && row.Verdict != compare.Skipped {
		return math.Inf(1)
	}
	return math.Abs(math.Log1p(row.Change))
}

// Tone returns the tone of a verdict.
func Tone(v compare.Verdict) document.Tone {
	return map[compare.Verdict]document.Tone{
		compare.Worse: document.Bad, compare.Failed: document.Bad, compare.Better: document.Good,
		compare.Changed: document.Notable, compare.Unsure: document.Doubtful,
	}[v]
}
