package stat

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
)

// CSV renders the tables for a spreadsheet. The notes would break its layout, so
// they come apart: a line for each, which begins with the name of its cell.
func CSV(r *Result) (data, notes []byte) {
	var out bytes.Buffer
	s := &sheet{Options: r.Options, sides: r.Report.Run.Sides, out: csv.NewWriter(&out)}
	for i, t := range r.Tables {
		if i > 0 {
			s.endRow()
		}
		for _, line := range headings(r.Tables, i) {
			s.add(inert(line))
			s.endRow()
		}
		s.header(t)
		for i := range t.Lines {
			s.line(t, &t.Lines[i])
		}
		if r.Geomean {
			s.geomeans(t)
		}
	}
	s.out.Flush() // to memory, which cannot fail
	return out.Bytes(), s.notes
}

type sheet struct {
	Options
	sides []result.Side
	out   *csv.Writer
	notes []byte

	rows int // finished
	row  []string
}

func (s *sheet) add(cells ...string) { s.row = append(s.row, cells...) }

func (s *sheet) addNumber(x float64) {
	if math.IsNaN(x) {
		s.add("")
	} else {
		s.add(strconv.FormatFloat(x, 'g', -1, 64))
	}
}

func (s *sheet) endRow() {
	s.out.Write(s.row)
	s.row, s.rows = s.row[:0], s.rows+1
}

// skipTo leaves cells empty up to the first of a table's column.
func (s *sheet) skipTo(column int) {
	centerCells := 2
	if s.NoRange {
		centerCells = 1
	}
	s.padTo(1 + column*centerCells + max(column-1, 0)*2)
}

func (s *sheet) padTo(cells int) {
	for len(s.row) < cells {
		s.add("")
	}
}

// note adds notes on the next cell.
func (s *sheet) note(notes []string) {
	for _, text := range notes {
		s.notes = fmt.Appendf(s.notes, "%s%d: %s\n", columnLetters(len(s.row)), s.rows+1, inert(text))
	}
}

// columnLetters names a column as a spreadsheet does: A for 0, and AA for 26.
func columnLetters(index int) string {
	last := string(rune('A' + index%26))
	if index < 26 {
		return last
	}
	return columnLetters(index/26-1) + last
}

func verdictHeadings() []string { return []string{"change", "low", "high", "verdict", "more samples"} }

func (s *sheet) header(t *Table) {
	for level := range t.Columns[0].Values {
		for i, c := range t.Columns {
			s.skipTo(i)
			s.add(inert(c.Values[level]))
		}
		s.skipTo(len(t.Columns))
		for _, side := range t.Heads {
			s.add(inert(headTitle(t, s.sides, side)))
			s.padTo(len(s.row) - 1 + len(verdictHeadings()))
		}
		s.endRow()
	}
	s.skipTo(0)
	for i := range t.Columns {
		s.add(inert(t.Unit))
		if !s.NoRange {
			s.add("CI")
		}
		if i > 0 {
			s.add("vs base", "P")
		}
	}
	for range t.Heads {
		s.add(verdictHeadings()...)
	}
	s.endRow()
}

func (s *sheet) line(t *Table, line *Line) {
	s.add(inert(line.Label))
	base := line.Cells[t.sides[0]]
	for i, side := range t.sides {
		c := line.Cells[side]
		if c == nil {
			continue
		}
		s.skipTo(i)
		s.note(c.Notes)
		s.addNumber(c.Center)
		if !s.NoRange {
			s.add(c.rangeText())
		}
		if i > 0 && base != nil {
			s.note(c.TestNotes)
			s.add(c.against(base, s.Alpha))
		}
	}
	for _, side := range t.Heads {
		s.skipTo(len(t.Columns))
		end := len(s.row) + len(verdictHeadings())
		row := t.Verdict(line, side)
		if row != nil {
			s.verdict(row)
		}
		s.padTo(end)
	}
	s.endRow()
}

func (s *sheet) verdict(row *compare.Row) {
	for _, fraction := range []float64{row.Change, row.Low, row.High} {
		if math.IsNaN(fraction) || math.IsInf(fraction, 0) {
			s.add("")
		} else {
			s.add(ratioText(1 + fraction))
		}
	}
	s.add(string(row.Verdict))
	if moreSamples(row) > 0 {
		s.add(strconv.Itoa(moreSamples(row)))
	}
}

func (s *sheet) geomeans(t *Table) {
	s.add("geomean")
	for i, c := range t.Columns {
		s.skipTo(i)
		s.note(c.Notes)
		s.addNumber(c.Geomean)
		if !s.NoRange {
			s.add("")
		}
		if i > 0 {
			s.add(ratioText(c.Ratio))
		}
	}
	s.skipTo(len(t.Columns))
	s.padTo(len(s.row) + len(t.Heads)*len(verdictHeadings()))
	s.endRow()
}

// inert returns a user's text in a form that a spreadsheet does not take for a formula.
func inert(text string) string {
	text = document.Printable(text)
	start := strings.TrimLeft(text, " ")
	if len(start) < 2 || !strings.ContainsRune("=+-@", rune(start[0])) {
		return text
	}
	if _, err := strconv.ParseFloat(start, 64); err == nil {
		return text
	}
	return "'" + text
}
