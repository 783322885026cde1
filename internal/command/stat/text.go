package stat

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
)

// Text renders the tables for a font of fixed width. Each line has all of benchstat's cells, and then tare's.
func Text(r *Result) []byte {
	var out []byte
	for i, table := range r.Tables {
		t := newTextTable(table, r.Report.Run.Sides, r.Options)
		if i > 0 {
			out = append(out, '\n')
		}
		for _, line := range headings(r.Tables, i) {
			out = fmt.Appendln(out, t.spell(document.Printable(line)))
		}
		t.draw()
		out = t.render(out)
		for i, note := range t.notes {
			out = fmt.Appendln(out, t.superscript(i+1), t.spell(document.Printable(note)))
		}
	}
	return out
}

// The columns of the grid that one column of a table takes. The first has no test.
const (
	center = iota
	spread
	centerNotes
	delta
	test
	testNotes
	perColumn
)

// The columns of the grid that one verdict takes.
const (
	change = iota
	interval
	verdict
	perVerdict
)

// rule parts the columns of a table.
const rule = "│"

type textTable struct {
	grid
	*Table
	opts  Options
	sides []result.Side
	class benchunit.Class

	edge int // the column of the rule that ends benchstat's part

	notes []string // the footnotes, in the order first cited
}

func newTextTable(table *Table, sides []result.Side, opts Options) *textTable {
	t := &textTable{Table: table, opts: opts, sides: sides, class: benchunit.ClassOf(table.Unit)}
	t.ascii = opts.ASCII
	add := func(gap int, align alignment) { t.columns = append(t.columns, gridColumn{gap: gap, align: align}) }
	add(0, alignLeft) // the label
	for i := range table.Columns {
		t.columns = append(t.columns, gridColumn{gap: 3, align: alignRight, elastic: true})
		add(2+widthOf(t.spell("±")), alignRight)
		add(1, alignLeft)
		if i > 0 {
			add(2, alignRight)
			add(1, alignLeft)
			add(1, alignLeft)
		}
	}
	t.edge = len(t.columns)
	add(2, alignLeft)
	for i := range table.Heads {
		add(1+2*min(i, 1), alignRight)
		add(2, alignRight)
		add(2, alignLeft)
	}
	return t
}

// first returns the first column of the grid that a column of the table takes.
func (t *textTable) first(column int) int { return 1 + max(column*perColumn-(perColumn-delta), 0) }

func (t *textTable) draw() {
	t.drawHeader()
	for i := range t.Lines {
		t.drawLine(&t.Lines[i])
	}
	if len(t.Lines) > 1 && t.opts.Geomean {
		t.drawGeomeans()
	}
}

func (t *textTable) drawHeader() {
	levels := len(t.Columns[0].Values)
	for level := range levels {
		for from := 0; from < len(t.Columns); {
			values, to := t.Columns[from].Values[:level+1], from+1
			for to < len(t.Columns) && slices.Equal(t.Columns[to].Values[:level+1], values) {
				to++
			}
			t.span(t.first(from), t.first(to), rule, document.Printable(values[level]), alignCenter)
			from = to
		}
		t.put(t.edge, rule, "")
		for i := 0; i < len(t.Heads) && level == levels-1; i++ {
			at, mark := t.verdictColumn(i)
			t.span(at, at+perVerdict, mark, document.Printable(headTitle(t.Table, t.sides, t.Heads[i])), alignLeft)
		}
		t.endLine()
	}

	for i := range t.Columns {
		at := t.first(i)
		t.span(at, at+delta, rule, document.Printable(t.Unit), alignCenter)
		if i > 0 {
			t.span(at+delta, at+perColumn, "", "vs base", alignLeft)
		}
	}
	t.put(t.edge, rule, "")
	for i := range t.Heads {
		at, mark := t.verdictColumn(i)
		t.put(at+change, mark, "change")
		t.put(at+interval, "", "95% interval")
		t.put(at+verdict, "", "verdict")
	}
	t.endLine()
}

// verdictColumn returns the first column of the grid for a head, and the rule before it.
func (t *textTable) verdictColumn(head int) (at int, mark string) {
	if head > 0 {
		mark = rule
	}
	return t.edge + 1 + head*perVerdict, mark
}

func (t *textTable) drawLine(line *Line) {
	t.put(0, "", document.Printable(line.Label))
	var centers []float64
	for _, c := range line.Cells {
		if c != nil {
			centers = append(centers, c.Center)
		}
	}
	scale := benchunit.CommonScale(centers, t.class)

	base := line.Cells[t.Columns[0].Side]
	for i, column := range t.Columns {
		c, at := line.Cells[column.Side], t.first(i)
		if c == nil {
			continue
		}
		t.put(at+center, "", scale.Format(c.Center))
		if !t.opts.NoRange {
			t.put(at+spread, "±", c.rangeText())
		}
		t.cite(at+centerNotes, c.Notes)
		if i > 0 && base != nil {
			deltaText, testText := c.against(base, t.opts.Alpha)
			t.put(at+delta, "", deltaText)
			t.put(at+test, "", "("+testText+")")
			t.cite(at+testNotes, c.TestNotes)
		}
	}
	for i, side := range t.Heads {
		row := t.Verdict(line, side)
		if row != nil {
			t.drawVerdict(i, row, t.Doubts(line, side))
		}
	}
	t.endLine()
}

func (t *textTable) drawVerdict(head int, row *compare.Row, doubts Doubts) {
	at, _ := t.verdictColumn(head)
	if row.Doubt != compare.Suspect {
		t.put(at+change, "", report.Change(*row))
		if row.Low < row.High {
			t.put(at+interval, "", document.Percent(row.Low)+" to "+document.Percent(row.High))
		}
	}
	text := string(row.Verdict)
	if row.Doubt != "" {
		text += ", " + string(row.Doubt)
	}
	more := moreSamples(row)
	if more > 0 {
		text += ", needs about " + phrase.Count(more, "more sample")
	}
	tags := doubts.Tags()
	if tags != nil {
		text += " (" + strings.Join(tags, ", ") + ")"
	}
	t.put(at+verdict, "", text)
}

func (t *textTable) drawGeomeans() {
	t.put(0, "", "geomean")
	for i, c := range t.Columns {
		at := t.first(i)
		if !math.IsNaN(c.Geomean) {
			t.put(at+center, "", benchunit.Scale(c.Geomean, t.class))
		}
		switch {
		case i == 0:
		case math.IsNaN(c.Ratio):
			t.span(at+delta, at+delta+1, "", ratioText(c.Ratio), alignLeft) // as benchstat does
		default:
			t.put(at+delta, "", ratioText(c.Ratio))
		}
		t.cite(t.first(i+1)-1, c.Notes)
	}
	t.endLine()
}

// cite puts the numbers of footnotes in a column.
func (t *textTable) cite(column int, notes []string) {
	var numbers []string
	for _, note := range notes {
		t.notes = distinct.Append(t.notes, note)
		numbers = append(numbers, t.superscript(slices.Index(t.notes, note)+1))
	}
	t.put(column, "", strings.Join(numbers, " "))
}

func (t *textTable) superscript(n int) string {
	if t.opts.ASCII {
		return fmt.Sprintf("[%d]", n)
	}
	digits := []rune("⁰¹²³⁴⁵⁶⁷⁸⁹")
	return strings.Map(func(digit rune) rune { return digits[digit-'0'] }, strconv.Itoa(n))
}
