package document

import "strings"

// NewTable returns a table with one section, and no lines yet. A column whose name
// begins with > is numeric.
func NewTable(columns ...string) *Table {
	t := &Table{Sections: make([]Section, 1)}
	for _, column := range columns {
		name, numeric := strings.CutPrefix(column, ">")
		t.Columns = append(t.Columns, Column{Name: name, Numeric: numeric})
	}
	return t
}

// Add appends a line to t's last section, or to a new one if that has another
// caption. The result is valid until the next line is added.
func (t *Table) Add(caption string, line Line) *Line {
	if n := len(t.Sections); n == 0 || t.Sections[n-1].Caption != caption {
		t.Sections = append(t.Sections, Section{Caption: caption})
	}
	section := &t.Sections[len(t.Sections)-1]
	section.Lines = append(section.Lines, line)
	return &section.Lines[len(section.Lines)-1]
}

// AddLine adds a line of cells, under no caption.
func (t *Table) AddLine(cells ...string) *Line { return t.Add("", Line{Cells: cells}) }
