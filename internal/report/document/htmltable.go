package document

import (
	"cmp"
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
	Groups     groups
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

// groups counts lines by their Group, in the order first seen.
type groups []group

type group struct {
	Name   string
	Tone   Tone
	Weight float64 // of its first line
	Lines  int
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
			v.Toned = v.Toned || line.Tone != ""
			if !section.Totals {
				row.Late = v.Lines >= firstShown
				v.Lines++
				v.Groups.count(line)
			}
			body.Rows = append(body.Rows, row)
		}
		v.Bodies = append(v.Bodies, body)
	}
	slices.SortStableFunc(v.Groups, func(a, b group) int {
		return cmp.Or(urgency(a.Tone)-urgency(b.Tone), cmp.Compare(b.Weight, a.Weight))
	})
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
		row.Shown = p.detail(line.Detail)
	default:
		p.details = append(p.details, line.Detail)
		row.Packed = len(p.details)
	}
	return row
}

func (all *groups) count(line Line) {
	if line.Group == "" {
		return
	}
	i := slices.IndexFunc(*all, func(g group) bool { return g.Name == line.Group })
	if i < 0 {
		i, *all = len(*all), append(*all, group{Name: line.Group, Tone: line.Tone, Weight: line.Weight})
	}
	(*all)[i].Lines++
}
