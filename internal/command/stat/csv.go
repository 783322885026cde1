package stat

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
)

// CSV renders the tables for a spreadsheet. The notes would break its layout, so
// they come apart: a line for each, which begins with the name of its cell.
func CSV(r *Result, opts Layout) (data, notes []byte) {
	var out bytes.Buffer
	s := &sheet{Layout: opts, sides: r.Report.Run.Sides, out: csv.NewWriter(&out)}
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
		if !opts.NoGeomean {
			s.geomeans(t)
		}
	}
	s.out.Flush() // to memory, which cannot fail
	return out.Bytes(), s.notes
}

type sheet struct {
	Layout
	sides []result.Side
	out   *csv.Writer
	notes []byte

	rows int // finished
	row  []string
	text []byte
}

func (s *sheet) add(cells ...string) { s.row = append(s.row, cells...) }

func (s *sheet) addText(text []byte) { s.text, s.row = text[:0], append(s.row, string(text)) }

func (s *sheet) addNumber(x float64) {
	if math.IsNaN(x) {
		s.add("")
	} else {
		s.addText(strconv.AppendFloat(s.text, x, 'g', -1, 64))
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

// note adds a note on the next cell.
func (s *sheet) note(text string) {
	var letters []byte
	for n := len(s.row) + 1; n > 0; n = (n - 1) / 26 {
		letters = append([]byte{'A' + byte((n-1)%26)}, letters...)
	}
	s.notes = fmt.Appendf(s.notes, "%s%d: %s\n", letters, s.rows+1, inert(text))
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
	base := &line.Cells[0]
	for i := range line.Cells {
		c := &line.Cells[i]
		if c.Values == nil {
			continue
		}
		s.skipTo(i)
		for _, note := range c.Notes {
			s.note(note.Error())
		}
		s.addNumber(c.Center)
		if !s.NoRange {
			s.addText(appendRange(s.text, c))
		}
		if i > 0 && base.Values != nil {
			if c.TestNote != nil {
				s.note(c.TestNote.Error())
			}
			s.addText(appendDelta(s.text, base, c, s.Alpha))
			s.addText(appendTest(s.text, base, c))
		}
	}
	for _, side := range t.Heads {
		s.skipTo(len(t.Columns))
		end := len(s.row) + len(verdictHeadings())
		if row := t.Verdict(line, side); row != nil {
			for _, fraction := range []float64{row.Change, row.Low, row.High} {
				if math.IsNaN(fraction) || math.IsInf(fraction, 0) {
					s.add("")
				} else {
					s.addText(appendChange(s.text, 1+fraction))
				}
			}
			s.add(string(row.Verdict))
			if moreSamples(row) > 0 {
				s.add(strconv.Itoa(moreSamples(row)))
			}
		}
		s.padTo(end)
	}
	s.endRow()
}

func (s *sheet) geomeans(t *Table) {
	s.add("geomean")
	for i, c := range t.Columns {
		s.skipTo(i)
		for _, note := range c.Notes {
			s.note(note)
		}
		s.addNumber(c.Geomean)
		if !s.NoRange {
			s.add("")
		}
		if i > 0 {
			s.addText(appendChange(s.text, c.Ratio))
		}
	}
	s.skipTo(len(t.Columns))
	s.padTo(len(s.row) + len(t.Heads)*len(verdictHeadings()))
	s.endRow()
}

// inert returns a user's text in a form that a spreadsheet does not take for a formula.
func inert(text string) string {
	if !simple(text) {
		text = document.Printable(text)
	}
	start := strings.TrimLeft(text, " ")
	if len(start) < 2 || !strings.ContainsRune("=+-@", rune(start[0])) {
		return text
	}
	if _, err := strconv.ParseFloat(start, 64); err == nil {
		return text
	}
	return "'" + text
}
