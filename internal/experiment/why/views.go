package why

import (
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/result/metric"
)

// views says where each metric goes, for those that amount to anything.
func (e *evidence) views() (views []View) {
	wall, timed := e.total(metric.Time)
	for _, m := range slices.Concat([]profdiff.Metric{profdiff.CPU, profdiff.Wall, profdiff.Bytes, profdiff.InUse}, waits(), []profdiff.Metric{profdiff.Goroutines}) {
		sides, floor := e.profiles[m], 0.0
		switch {
		case slices.Contains(waits(), m):
			sides, floor = sides.Filter(e.ownWait), 0.01*max(wall.Base, wall.Head)
		case m == profdiff.Bytes && timed:
			floor = 1
		case m == profdiff.InUse:
			floor = 64 << 10
		}
		all := sides.Sum(nil)
		if max(all.Mean(base), all.Mean(head)) > floor {
			views = append(views, View{Cost{m, all.Mean(base), all.Mean(head)}, e.rows(m, sides), profdiff.Flame(sides)})
		}
	}
	return views
}

func (e *evidence) rows(m profdiff.Metric, sides profdiff.Sides) (rows []Row) {
	const most = 8
	groups := profdiff.Group(sides, func(side int, s profdiff.Stack) (string, bool) {
		switch p, _ := e.code[side].innermost(s); {
		case m == profdiff.CPU && remedy.Collects(s):
			return collector, true
		case p != nil:
			return p.function, true
		}
		return elsewhere, true
	})
	sizes, all := make(map[string]float64), sides.Sum(nil)
	for function, series := range groups {
		if size := max(series.Mean(base), series.Mean(head)); size >= 0.01*max(all.Mean(base), all.Mean(head)) {
			sizes[function] = size + math.Abs(series.Mean(head)-series.Mean(base))
		}
	}
	for _, function := range ranked(sizes)[:min(len(sizes), most)] {
		series := groups[function]
		row := Row{Function: function, Base: series.Mean(base), Head: series.Mean(head)}
		row.Changed = e.compared() && series.Diff(nil).Beyond(alpha)
		if own := e.hottestSide(m, function); len(own.cost) > 0 {
			row.File, row.Line = e.code[own.side].userPath(own.File), largest(own.cost)
		}
		rows = append(rows, row)
	}
	return rows
}

// hottestSide returns the lines of a function in head or, if it did not run there, in base.
func (e *evidence) hottestSide(m profdiff.Metric, function string) lines {
	if own := e.lines(m, head, function, e.in(function)); len(own.cost) > 0 {
		return own
	}
	return e.lines(m, base, function, e.in(function))
}

// sources quotes the functions of the causes whole, with the cost of each line on each side.
func (e *evidence) sources(causes []Cause) (sources []Excerpt) {
	const context = 60 // lines around the costliest, in a very long function
	for _, c := range causes {
		if len(c.Excerpts) == 0 {
			continue
		}
		function, m := c.Excerpts[0].Function, c.Excerpts[0].Metric
		if slices.ContainsFunc(sources, func(x Excerpt) bool { return x.Function == function && x.Metric == m }) {
			continue
		}
		for side := range e.profiles[m] {
			if own := e.lines(m, side, function, nil); own.decl != nil {
				sources = append(sources, e.excerpt(m, side, own.place, []int{largest(own.cost)}, context))
			}
		}
	}
	return sources
}
