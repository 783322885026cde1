package cause

import (
	"maps"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
)

// lines is the cost of each line of a function on one side, with all that it calls.
type lines struct {
	place          // of any of them
	cost, variance map[int]float64
}

func newLines(function string) lines {
	return lines{place{function: function}, make(map[int]float64), make(map[int]float64)}
}

// add charges a stack to a place in the function.
func (l *lines) add(at *place, s profdiff.Stack) {
	l.place = *at
	l.cost[at.Line] += s.Value
	l.variance[at.Line] += s.Variance
}

func (e *Evidence) lines(m profdiff.Metric, side int, function string, keep filter) lines {
	l := newLines(function)
	e.each(m, side, func(s profdiff.Stack) {
		p, _ := e.Code[side].innermostThat(s, func(p *place) bool { return p.function == function })
		if p != nil && (keep == nil || keep(side, s)) {
			l.add(p, s)
		}
	})
	return l
}

// growth returns by how much each line of a function costs more on the slow
// side than its counterpart does on the other.
func (e *Evidence) growth(m profdiff.Metric, slow int, function string, keep filter) (own lines, grown map[int]float64) {
	own = e.lines(m, slow, function, keep)
	return own, own.over(e.lines(m, 1-slow, function, keep))
}

// over returns by how much each of l costs more than its counterpart among the other side's.
func (l lines) over(other lines) map[int]float64 {
	grown := maps.Clone(l.cost)
	counterpart := func(line int) (int, gosource.Fate) { return line, gosource.Kept }
	if l.decl != nil && other.decl != nil {
		counterpart = gosource.Align(other.decl, l.decl).Line
	}
	for line, cost := range other.cost {
		if line, fate := counterpart(line); fate != gosource.Unmatched {
			grown[line] -= cost
		}
	}
	return grown
}
