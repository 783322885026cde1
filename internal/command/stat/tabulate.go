package stat

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"golang.org/x/perf/benchproc"

	"github.com/tare/tare/internal/format/benchtext"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// tabulate puts all that was placed in order, and fills the cells with their values.
func (a *arrangement) tabulate(exact map[string]bool) []*Table {
	benchproc.SortKeys(a.columns.keys)
	for side, key := range a.columns.keys {
		a.columns.byKey[key].side = side
	}
	keys := slices.Collect(maps.Keys(a.sections))
	benchproc.SortKeys(keys)
	var tables []*Table
	var groups []*group
	for _, key := range keys {
		s := a.sections[key]
		if s.group.sides == nil {
			groups = append(groups, s.group)
		}
		for _, unit := range a.units {
			if s.columns[unit] != nil {
				s.tables[unit] = a.newTable(s, unit, exact[unit])
				tables = append(tables, s.tables[unit])
			}
		}
	}
	for _, g := range groups {
		slices.Sort(g.sides)
		g.sides = slices.Compact(g.sides)
		sort.Slice(g.entries, func(i, j int) bool { return g.entries[i].row.Less(g.entries[j].row) })
		for _, e := range g.entries {
			pkg := e.parts[0].Config.Get("pkg")
			e.Benchmark = &result.Benchmark{Package: pkg, Name: e.row.StringValues(), Method: result.Unpaired}
			a.entries = append(a.entries, e)
			a.fill(e)
		}
	}
	return tables
}

func (a *arrangement) newTable(s *section, unit string, exact bool) *Table {
	t := &Table{Unit: unit, exact: exact, place: make([]int, len(a.columns.keys))}
	for _, f := range a.tableBy.FlattenedFields() {
		t.Keys = append(t.Keys, benchtext.Setting{Key: f.Name, Value: s.key.Get(f)})
	}
	for _, c := range s.columns[unit] {
		column := Column{Side: c.side}
		for _, f := range a.colBy.FlattenedFields() {
			column.Values = append(column.Values, c.key.Get(f))
		}
		t.Columns = append(t.Columns, column)
		s.group.sides = append(s.group.sides, c.side)
	}
	slices.SortFunc(t.Columns, func(a, b Column) int { return a.Side - b.Side })
	for i, c := range t.Columns {
		t.place[c.Side] = i
	}
	return t
}

// fill adds the lines of an entry to its tables.
func (a *arrangement) fill(e *entry) {
	merged := make(map[*Cell]bool)
	for _, p := range e.parts {
		for _, i := range p.kept {
			cell := p.section.tables[p.Shape.Units[i].Tidy].cell(e, p.column.side)
			if cell.Values == nil {
				cell.Values = p.Values(i)
				continue
			}
			cell.Values = append(cell.Values, p.Values(i)...)
			merged[cell] = true
		}
	}
	if len(merged) > 0 {
		a.noteMerges(e, merged)
	}
}

// cell returns an entry's cell on a side. The entry's line is the last, or is new.
func (t *Table) cell(e *entry, side int) *Cell {
	if len(t.Lines) == 0 || t.Lines[len(t.Lines)-1].entry != e {
		t.Lines = append(t.Lines, Line{Label: e.Benchmark.Name, Cells: make([]Cell, len(t.Columns)), entry: e})
	}
	return &t.Lines[len(t.Lines)-1].Cells[t.place[side]]
}

// noteMerges notes the cells whose series differ in a key that nothing shows or ignores.
func (a *arrangement) noteMerges(e *entry, merged map[*Cell]bool) {
	keys := make(map[*Cell][]benchproc.Key)
	for _, p := range e.parts {
		r := record(p.input, p.Config)
		r.Name = []byte(p.Name)
		key := a.other.Project(r)
		for _, i := range p.kept {
			if cell := p.section.tables[p.Shape.Units[i].Tidy].cell(e, p.column.side); merged[cell] {
				keys[cell] = append(keys[cell], key)
			}
		}
	}
	for cell, keys := range keys {
		var names []string
		for _, f := range benchproc.NonSingularFields(keys) {
			names = append(names, f.Name)
		}
		if names != nil {
			cell.Notes = append(cell.Notes, "benchmarks vary in "+strings.Join(names, ", "))
			cell.Doubts |= mixed
		}
	}
}

// sort puts the lines in order. By delta, as in the first benchstat, the largest
// loss in the second column comes first, and a change that is not significant is none.
func (t *Table) sort(opts Options, rules result.Rules) {
	gain := func(line Line) float64 {
		if len(line.Cells) < 2 || line.Cells[0].Values == nil || line.Cells[1].Values == nil {
			return 0
		}
		base, head := line.Cells[0], line.Cells[1]
		if head.P > opts.Alpha || head.Center == base.Center {
			return 0
		}
		change := (head.Center - base.Center) / math.Abs(base.Center)
		if rules.Metric(t.Unit).Better == metric.Higher {
			return change
		}
		return -change
	}
	by, reversed := strings.CutPrefix(opts.Order, "-")
	sign := 1
	if reversed {
		sign = -1
	}
	switch by {
	case "name":
		slices.SortStableFunc(t.Lines, func(a, b Line) int { return sign * cmp.Compare(a.Label, b.Label) })
	case "delta":
		slices.SortStableFunc(t.Lines, func(a, b Line) int { return sign * cmp.Compare(gain(a), gain(b)) })
	}
}
