package why

import (
	"maps"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
)

// newCause starts a cause at a line on the slow side. It places it in head if
// head has the function, and quotes the line, with the edits beside it.
func (e *evidence) newCause(kind Kind, m profdiff.Metric, slow int, at place) Cause {
	c := Cause{Kind: kind, Function: at.function, File: e.code[slow].userPath(at.File), Line: at.Line}
	marked := []int{at.Line}
	if e.compared() {
		c.Direction = direction(slow)
	}
	versions := e.edits.decls[at.function]
	if edited := versions.editedLines(slow); len(edited) > 0 && !slices.Contains(edited, at.Line) {
		marked = append(marked, nearest(edited, at.Line))
	}
	c.quote(e.excerpt(m, slow, at, marked, 2))
	if now := e.counterpart(slow, at); slow == base && now != nil {
		c.Line, _ = gosource.Align(at.decl, now).Line(at.Line)
		c.File = e.code[head].userPath(now.File.Path)
		if edited := versions.editedLines(head); len(edited) > 0 {
			there := place{at.function, gosource.Position{File: now.File.Path, Line: nearest(edited, c.Line)}, now}
			c.quote(e.excerpt(m, head, there, []int{there.Line}, 2))
		}
	}
	return c
}

func (c *Cause) quote(x Excerpt) {
	if len(x.Lines) > 0 {
		c.Excerpts = append(c.Excerpts, x)
	}
}

// counterpart returns the other side's version of the declaration around a place, or nil.
func (e *evidence) counterpart(side int, at place) *gosource.Decl {
	if at.decl == nil || !e.compared() {
		return nil
	}
	if versions, edited := e.edits.decls[at.function]; edited {
		return versions[1-side]
	}
	other := e.code[1-side]
	for _, file := range slices.Sorted(maps.Keys(other.packages)) {
		if other.packages[file] != e.code[side].packages[at.File] || other.file(file) == nil {
			continue
		}
		for _, decl := range other.file(file).Decls {
			if decl.Name == at.decl.Name && gosource.Same(decl, at.decl) {
				return decl
			}
		}
	}
	return nil
}

func nearest(lines []int, to int) int {
	distance := func(line int) int { return max(line-to, to-line) }
	return slices.MinFunc(lines, func(a, b int) int { return distance(a) - distance(b) })
}

// excerpt quotes the marked lines of the function around a place, with some
// context. It has no lines if the source cannot be had.
func (e *evidence) excerpt(m profdiff.Metric, side int, at place, marked []int, context int) Excerpt {
	x := Excerpt{Function: at.function, File: e.code[side].userPath(at.File), InBase: side == base, Metric: m}
	if at.decl == nil {
		return x
	}
	costs := e.lines(m, side, at.function, nil).cost
	for number := at.decl.First; number <= at.decl.Last; number++ {
		if distance := nearest(marked, number) - number; max(distance, -distance) <= context {
			text, _ := at.decl.File.Line(number)
			x.Lines = append(x.Lines, Line{number, text, costs[number], distance == 0})
		}
	}
	return x
}

// at returns the place of another line of the same function.
func (p place) at(line int) place {
	p.Line = line
	return p
}

// placeOf returns the place of a line of a declaration.
func (c *code) placeOf(decl *gosource.Decl, line int) place {
	return place{c.name(decl), gosource.Position{File: decl.File.Path, Line: line}, decl}
}

// placeOfEdit returns the first line that differs in one side's version of a declaration.
func (e *evidence) placeOfEdit(side int, name string) place {
	versions := e.edits.decls[name]
	return e.code[side].placeOf(versions[side], append(versions.editedLines(side), versions[side].First)[0])
}
