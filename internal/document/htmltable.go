package document

import (
	"html/template"
	"slices"
	"strings"
)

const (
	manyLines  = 8   // from which a table can be searched
	firstShown = 500 // lines, until the reader asks for the rest
)

// A tableView is a Table as its template needs it.
type tableView struct {
	*Table
	ID         int
	Span       int // columns, with that of the pictures
	Heads      []cellView
	Bodies     []sectionView
	Groups     []groupView
	Lines      int // but for totals
	Searchable bool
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

// A groupView counts the lines of a group.
type groupView struct {
	Name  string
	Tone  Tone
	Lines int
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
	for _, section := range t.Sections {
		body := sectionView{Section: section, Late: !section.Totals && v.Lines >= firstShown}
		for _, line := range section.Lines {
			row := p.line(line, v.Heads)
			if !section.Totals {
				row.Late = v.Lines >= firstShown
				v.count(line)
			}
			body.Rows = append(body.Rows, row)
		}
		v.Bodies = append(v.Bodies, body)
	}
	slices.SortStableFunc(v.Groups, func(a, b groupView) int { return a.Tone.urgency() - b.Tone.urgency() })
	v.Searchable = v.Lines >= manyLines
	return v
}

func (p *page) line(line Line, heads []cellView) lineView {
	row := lineView{Line: line, Items: slices.Clone(heads), Urgency: line.Tone.urgency()}
	for i := range row.Items {
		row.Items[i].Text = line.Cells[i]
	}
	switch {
	case line.Detail == nil:
	case line.Open:
		row.Shown = p.detail(line.Detail)
	default:
		p.details = append(p.details, line.Detail)
		row.Packed = len(p.details)
	}
	return row
}

func (v *tableView) count(line Line) {
	v.Lines++
	if line.Group == "" {
		return
	}
	i := slices.IndexFunc(v.Groups, func(g groupView) bool { return g.Name == line.Group })
	if i < 0 {
		i, v.Groups = len(v.Groups), append(v.Groups, groupView{Name: line.Group, Tone: line.Tone})
	}
	v.Groups[i].Lines++
}
