package stat

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
)

// Text renders the tables for a font of fixed width.
func Text(r *Result, opts Layout) []byte {
	tables, size := make([]*textTable, len(r.Tables)), 0
	for i, table := range r.Tables {
		tables[i] = newTextTable(table, r.Report.Run.Sides, opts)
		tables[i].draw()
		size += (tables[i].settle() + 8) * (len(table.Lines) + 8)
	}
	out := make([]byte, 0, size)
	for i, t := range tables {
		if i > 0 {
			out = append(out, '\n')
		}
		for _, line := range headings(r.Tables, i) {
			out = append(append(out, t.safe(line)...), '\n')
		}
		t.out = out
		t.draw()
		out = t.out
		for i, note := range t.notes {
			out = fmt.Appendf(out, "%s %s\n", t.appendNumber(nil, i+1), t.safe(note))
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

type textTable struct {
	grid
	*Table
	Layout
	sides []result.Side
	class benchunit.Class

	rule, plusMinus string
	edge            int // the column of the rule that ends benchstat's part

	notes   []string
	numbers map[string]int // of the notes
	text    []byte
	centers []float64
}

func newTextTable(table *Table, sides []result.Side, opts Layout) *textTable {
	t := &textTable{Table: table, Layout: opts, sides: sides, class: benchunit.ClassOf(table.Unit), rule: "│", plusMinus: "±", numbers: make(map[string]int)}
	if opts.ASCII {
		t.rule, t.plusMinus = "|", "+-"
	}
	t.columns = []gridColumn{{}}
	for i := range table.Columns {
		t.columns = append(t.columns, gridColumn{gap: 3, right: true, elastic: true}, gridColumn{gap: 2 + widthOf([]byte(t.plusMinus)), right: true}, gridColumn{gap: 1})
		if i > 0 {
			t.columns = append(t.columns, gridColumn{gap: 2, right: true}, gridColumn{gap: 1}, gridColumn{gap: 1})
		}
	}
	t.edge, t.columns = len(t.columns), append(t.columns, gridColumn{gap: 2})
	for i := range table.Heads {
		t.columns = append(t.columns, gridColumn{gap: 1 + 2*min(i, 1), right: true}, gridColumn{gap: 2, right: true}, gridColumn{gap: 2})
	}
	return t
}

// first returns the first column of the grid that a column of the table takes.
func (t *textTable) first(column int) int { return 1 + max(column*perColumn-(perColumn-delta), 0) }

// safe returns a user's text as it can be shown.
func (t *textTable) safe(text string) string {
	if simple(text) {
		return text
	}
	text = document.Printable(text)
	if t.ASCII {
		return string(ASCII([]byte(text)))
	}
	return text
}

func (t *textTable) draw() {
	t.drawHeader()
	for i := range t.Lines {
		t.drawLine(&t.Lines[i])
	}
	if len(t.Lines) > 1 && !t.NoGeomean {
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
			t.span(t.first(from), t.first(to), t.rule, t.safe(values[level]), true)
			from = to
		}
		t.put(t.edge, t.rule, nil)
		for i := 0; i < len(t.Heads) && level == levels-1; i++ {
			t.drawHead(i, t.safe(headTitle(t.Table, t.sides, t.Heads[i])))
		}
		t.endLine()
	}

	for i := range t.Columns {
		at := t.first(i)
		t.span(at, at+delta, t.rule, t.safe(t.Unit), true)
		if i > 0 {
			t.span(at+delta, at+perColumn, "", "vs base", false)
		}
	}
	t.put(t.edge, t.rule, nil)
	for i := range t.Heads {
		at, mark := t.verdictColumn(i)
		t.put(at+change, mark, []byte("change"))
		t.put(at+interval, "", []byte("95% interval"))
		t.put(at+verdict, "", []byte("verdict"))
	}
	t.endLine()
}

// verdictColumn returns the first column of the grid for a head, and the rule before it.
func (t *textTable) verdictColumn(head int) (at int, mark string) {
	if head > 0 {
		mark = t.rule
	}
	return t.edge + 1 + head*perVerdict, mark
}

func (t *textTable) drawHead(head int, title string) {
	at, mark := t.verdictColumn(head)
	t.span(at, at+perVerdict, mark, title, false)
}

// headTitle says what a verdict compares, unless the table has just those two columns.
func headTitle(t *Table, sides []result.Side, side int) string {
	switch {
	case len(t.Columns) == 2 && len(t.Heads) == 1 && t.Base == t.Columns[0].Side:
		return ""
	case t.Base == t.Columns[0].Side:
		return sides[side].Label
	}
	return sides[side].Label + " vs " + sides[t.Base].Label
}

func (t *textTable) drawLine(line *Line) {
	t.text = append(t.text[:0], t.safe(line.Label)...)
	t.put(0, "", t.text)
	t.centers = t.centers[:0]
	for i := range line.Cells {
		t.centers = append(t.centers, line.Cells[i].Center)
	}
	scale := benchunit.CommonScale(t.centers, t.class)
	base := &line.Cells[0]
	for i := range line.Cells {
		c, at := &line.Cells[i], t.first(i)
		if c.Values == nil {
			continue
		}
		t.putValue(at+center, c.Center, scale)
		if !t.NoRange {
			t.text = appendRange(t.text[:0], c)
			t.put(at+spread, t.plusMinus, t.spelled(t.text))
		}
		t.text = t.text[:0]
		for _, note := range c.Notes {
			t.cite(note.Error())
		}
		t.put(at+centerNotes, "", t.text)
		if i == 0 || base.Values == nil {
			continue
		}
		t.text = appendDelta(t.text[:0], base, c, t.Alpha)
		t.put(at+delta, "", t.text)
		t.text = append(appendTest(append(t.text[:0], '('), base, c), ')')
		t.put(at+test, "", t.text)
		t.text = t.text[:0]
		if c.TestNote != nil {
			t.cite(c.TestNote.Error())
			t.put(at+testNotes, "", t.text)
		}
	}
	for i, side := range t.Heads {
		if row := t.Verdict(line, side); row != nil {
			t.drawVerdict(i, row, t.Doubts(line, side))
		}
	}
	t.endLine()
}

func (t *textTable) putValue(column int, value float64, scale benchunit.Scaler) {
	t.text = append(appendFixed(t.text[:0], value/scale.Factor, scale.Prec), scale.Prefix...)
	t.put(column, "", t.spelled(t.text))
}

func (t *textTable) spelled(text []byte) []byte {
	if t.ASCII {
		return ASCII(text)
	}
	return text
}

func (t *textTable) drawVerdict(head int, row *compare.Row, doubts Doubts) {
	at, _ := t.verdictColumn(head)
	if row.Doubt != compare.Suspect {
		t.text = appendPercent(t.text[:0], row.Change)
		if ratio := row.Head / row.Base; ratio >= 1.995 && row.Base > 0 {
			t.text = fmt.Appendf(t.text, " (%s)", document.Factor(ratio))
		}
		t.put(at+change, "", t.spelled(t.text))
		if row.Low < row.High {
			t.text = appendPercent(append(appendPercent(t.text[:0], row.Low), " to "...), row.High)
			t.put(at+interval, "", t.spelled(t.text))
		}
	}
	t.text = append(t.text[:0], row.Verdict...)
	if row.Doubt != "" {
		t.text = append(append(t.text, ", "...), row.Doubt...)
	}
	if more := moreSamples(row); more > 0 {
		t.text = append(strconv.AppendInt(append(t.text, ", needs about "...), int64(more), 10), " more samples"...)
		if more == 1 {
			t.text = t.text[:len(t.text)-1]
		}
	}
	if tags := doubts.Tags(); tags != nil {
		t.text = fmt.Appendf(t.text, " (%s)", strings.Join(tags, ", "))
	}
	t.put(at+verdict, "", t.text)
}

// appendPercent appends document.Percent(change), whose usual cases it makes itself.
func appendPercent(text []byte, change float64) []byte {
	size, decimals := math.Abs(change), 1
	if !(size >= 0.00005 && size < 0.9995) {
		return append(text, document.Percent(change)...)
	}
	if size < 0.001 {
		decimals = 2
	}
	if change > 0 {
		text = append(text, '+')
	}
	return append(appendFixed(text, 100*change, decimals), '%')
}

// moreSamples returns about how many more samples each side needs for a verdict, or zero.
func moreSamples(row *compare.Row) int {
	if row.Verdict != compare.Unsure || row.Doubt != "" {
		return 0
	}
	return row.MorePairs
}

func (t *textTable) drawGeomeans() {
	t.put(0, "", []byte("geomean"))
	for i, c := range t.Columns {
		at := t.first(i)
		if !math.IsNaN(c.Geomean) {
			t.putValue(at+center, c.Geomean, benchunit.CommonScale([]float64{c.Geomean}, t.class))
		}
		if i > 0 {
			t.columns[at+delta].right = !math.IsNaN(c.Ratio)
			t.put(at+delta, "", appendChange(t.text[:0], c.Ratio))
			t.columns[at+delta].right = true
		}
		t.text = t.text[:0]
		for _, note := range c.Notes {
			t.cite(note)
		}
		t.put(t.first(i+1)-1, "", t.text)
	}
	t.endLine()
}

// cite appends the number of a footnote to t.text.
func (t *textTable) cite(note string) {
	if t.numbers[note] == 0 {
		t.notes = append(t.notes, note)
		t.numbers[note] = len(t.notes)
	}
	if len(t.text) > 0 {
		t.text = append(t.text, ' ')
	}
	t.text = t.appendNumber(t.text, t.numbers[note])
}

func (t *textTable) appendNumber(text []byte, n int) []byte {
	if t.ASCII {
		return fmt.Appendf(text, "[%d]", n)
	}
	if n >= 10 {
		text = t.appendNumber(text, n/10)
	}
	return append(text, [...]string{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"}[n%10]...)
}
