package stat

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/perf/benchproc"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// A tableKey is what the results in one table share.
type tableKey struct {
	benchproc.Key
	unit string
}

// tabulate puts all that was placed in order, and fills the cells with their values.
func (r *Result) tabulate(exact map[string]bool) {
	benchproc.SortKeys(r.sides)
	slices.SortFunc(r.entries, func(e, f *entry) int {
		return cmp.Or(compareKeys(e.group.key, f.group.key), compareKeys(e.row, f.row))
	})
	byKey := make(map[tableKey]*Table)
	for _, e := range r.entries {
		for _, p := range e.parts {
			side := slices.Index(r.sides, p.column)
			e.group.sides, p.input.columns = including(e.group.sides, side), including(p.input.columns, side)
			for _, i := range p.kept {
				key := tableKey{p.table, p.Shape.Units[i].Tidy}
				if byKey[key] == nil {
					byKey[key] = &Table{Unit: key.unit, key: key.Key, exact: exact[key.unit]}
				}
				cell := r.cell(byKey[key], e, side)
				cell.add(p.Values(i), p.other)
			}
		}
	}
	r.Tables = slices.SortedFunc(maps.Values(byKey), func(t, u *Table) int {
		return cmp.Or(compareKeys(t.key, u.key), slices.Index(r.units, t.Unit)-slices.Index(r.units, u.Unit))
	})
}

func compareKeys(a, b benchproc.Key) int {
	switch {
	case a == b:
		return 0
	case a.Less(b):
		return -1
	}
	return 1
}

// including returns sides, which are in order, with side among them.
func including(sides []int, side int) []int {
	at, found := slices.BinarySearch(sides, side)
	if found {
		return sides
	}
	return slices.Insert(sides, at, side)
}

// cell returns an entry's cell on a side, which it makes if need be. The entry's line is the last, or is new.
func (r *Result) cell(t *Table, e *entry, side int) *Cell {
	if len(t.Lines) == 0 || t.Lines[len(t.Lines)-1].entry != e {
		t.Lines = append(t.Lines, Line{Label: e.Benchmark.Name, Cells: make([]*Cell, len(r.sides)), entry: e})
	}
	cells := t.Lines[len(t.Lines)-1].Cells
	if cells[side] == nil {
		cells[side], t.sides = new(Cell), including(t.sides, side)
	}
	return cells[side]
}

// add puts the values of a series in a cell.
func (c *Cell) add(values []float64, other benchproc.Key) {
	c.others = append(c.others, other)
	if c.Values == nil {
		c.Values = values
	} else {
		c.Values = append(c.Values, values...)
	}
}

// sort puts the lines in order. By delta, as in the first benchstat, the largest
// loss in the second column comes first, and a change that is not significant is none.
func (t *Table) sort(opts Options, rules result.Rules) {
	gain := func(line Line) float64 {
		base, head := line.Cells[t.sides[0]], line.Cells[t.sides[1]]
		if base == nil || head == nil || head.P > opts.Alpha || head.Center == base.Center {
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
	switch {
	case by == "name":
		slices.SortStableFunc(t.Lines, func(a, b Line) int { return sign * cmp.Compare(a.Label, b.Label) })
	case by == "delta" && len(t.sides) > 1:
		slices.SortStableFunc(t.Lines, func(a, b Line) int { return sign * cmp.Compare(gain(a), gain(b)) })
	}
}
