package document

import (
	"html/template"
	"slices"
	"strings"
)

const (
	manyLines  = 8   // from which a table can be searched
	firstShown = 200 // lines, until the reader asks for the rest
)

// A tableView is a Table as its template needs it.
type tableView struct {
	*Table
	ID         int
	Span       int // columns, with that of the pictures
	Heads      []cellView
	Bodies     []sectionView
	Groups     [][]*Line
	Lines      int // but for totals
	Searchable bool
	Toned      bool // some line has a tone
	FirstShown int
}

type sectionView struct {
	Section
	Rows []lineView
	Late bool // beyond those first shown
}

type lineView struct {
	Line
	Items   []cellView
	Urgency int
	Late    bool
	Shown   template.HTML // the detail, if it is open
	Packed  int           // or else its number in the page's packs, from 1
}

type cellView struct {
	Text, Class string
	First, Last bool
}

func (p *page) table(t *Table, id int) tableView {
	v := tableView{Table: t, ID: id, Span: len(t.Columns), FirstShown: firstShown}
	if t.Scale != "" {
		v.Span++
	}
	for i, column := range t.Columns {
		var classes []string
		if column.Numeric {
			classes = append(classes, "number")
		}
		if column.Minor {
			classes = append(classes, "minor")
		}
		v.Heads = append(v.Heads, cellView{column.Name, strings.Join(classes, " "), i == 0, i == len(t.Columns)-1})
	}
	var lines []*Line
	for _, section := range t.Sections {
		body := sectionView{Section: section, Late: !section.Totals && v.Lines >= firstShown}
		for _, line := range section.Lines {
			row := p.line(line, v.Heads)
			v.Toned = v.Toned || line.Tone != ""
			if !section.Totals {
				row.Late = v.Lines >= firstShown
				v.Lines++
				lines = append(lines, &line)
			}
			body.Rows = append(body.Rows, row)
		}
		v.Bodies = append(v.Bodies, body)
	}
	slices.SortStableFunc(lines, byUrgency)
	v.Groups = groupsOf(lines)
	v.Searchable = v.Lines >= manyLines
	return v
}

func (p *page) line(line Line, heads []cellView) lineView {
	row := lineView{Line: line, Items: slices.Clone(heads), Urgency: urgency(line.Tone)}
	for i := range row.Items {
		row.Items[i].Text = line.Cells[i]
	}
	switch {
	case line.Detail == nil:
	case line.Open:
		row.Shown = p.blocks(line.Detail())
	default:
		p.details = append(p.details, line.Detail)
		row.Packed = len(p.details)
	}
	return row
}
