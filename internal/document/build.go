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

// AddLine appends a line to t's last section. The result is valid until the next call.
func (t *Table) AddLine(cells ...string) *Line {
	section := &t.Sections[len(t.Sections)-1]
	section.Lines = append(section.Lines, Line{Cells: cells})
	return &section.Lines[len(section.Lines)-1]
}
