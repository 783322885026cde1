package benchmodel

import (
	"go/ast"
	"go/types"
	"slices"
)

// An interpreter reads one benchmark function.
type interpreter struct {
	*Package
	bench *Benchmark
	frame *frame
	open  *Step // takes the steps that are emitted
	clock int

	trail    []change // the old value of every cell that was written
	dead     bool     // no path leads here
	scouting bool     // a loop is being read to see what it changes, and its steps will be dropped
	spent    int      // expressions read
	workEnds int      // when the call into the code under test has had its share of them

	globals  map[types.Object]*Cell
	tests    *Object // holds the package variables of test files, as its fields
	examined map[*ast.CallExpr]bool
	literals map[*ast.FuncLit]bool // that use the benchmark's B, and whether they have been read
}

// A frame is one call of a function.
type frame struct {
	node          ast.Node // the literal or declaration
	caller, outer *frame   // outer is what a literal captures
	cells         map[types.Object]*Cell
	own, harness  bool
	depth         int
	workDepth     int

	results  *types.Tuple
	exit     *exit   // where a return goes
	exits    []*exit // of the loops and switches that are open
	label    string  // of the statement about to be read
	returns  [][]Value
	failures [][]Value // returns with an error
	deferred []func()
}

type change struct {
	cell  *Cell
	value Value
}

// A path is the cells that changed along one way through the code, with the
// values that they were left with.
type path []change

// An exit gathers the paths that jump to the end of a statement, or to the next
// turn of a loop.
type exit struct {
	step      *Step
	label     string
	loops     bool
	mark      int // the length of the trail at the start
	born      int
	breaks    []path
	continues []path
}

func (in *interpreter) newExit(s *Step) *exit {
	return &exit{step: s, mark: len(in.trail), born: in.clock}
}

func (in *interpreter) set(c *Cell, v Value) {
	in.trail = append(in.trail, change{c, c.value})
	v.Num = v.Num.named()
	c.value = v
}

// since returns the path that has been taken since e began.
func (in *interpreter) since(e *exit) path {
	var p path
	seen := make(map[*Cell]bool)
	for _, c := range in.trail[min(e.mark, len(in.trail)):] {
		if !seen[c.cell] {
			seen[c.cell] = true
			p = append(p, change{c.cell, c.cell.value})
		}
	}
	return p
}

// undo puts back the values that cells had when e began.
func (in *interpreter) undo(e *exit) {
	for _, c := range slices.Backward(in.trail[e.mark:]) {
		c.cell.value = c.value
	}
	in.trail, in.dead = in.trail[:e.mark], false
}

// meet goes on from where the present path, if it is alive, meets the others
// that began at e.
func (in *interpreter) meet(e *exit, paths []path) {
	if len(paths) == 0 {
		return
	}
	if !in.dead {
		paths = append(slices.Clip(paths), in.since(e))
	}
	in.undo(e)
	var cells []*Cell
	values, counts := make(map[*Cell]Value), make(map[*Cell]int)
	for _, p := range paths {
		for _, c := range p {
			counts[c.cell]++
			if counts[c.cell] == 1 {
				cells, values[c.cell] = append(cells, c.cell), c.value
			} else {
				values[c.cell] = in.join(values[c.cell], c.value)
			}
		}
	}
	for _, c := range cells {
		if counts[c] < len(paths) && c.Born <= e.born {
			values[c] = in.join(values[c], c.value)
		}
		in.set(c, values[c])
	}
}

// aside reads code that may run at any time, or never.
func (in *interpreter) aside(body func()) {
	e := in.newExit(nil)
	body()
	written := in.since(e)
	in.undo(e)
	for _, c := range written {
		v := in.join(c.cell.value, c.value)
		if !c.value.Num.Equal(c.cell.value.Num) && !v.Num.DependsOnN() {
			v.Num = unknown(v.Type, 0).Num
		}
		in.set(c.cell, v)
	}
}

// muted reads code whose steps are of no interest.
func (in *interpreter) muted(body func()) *Step {
	outer, scratch := in.open, &Step{}
	in.open = scratch
	body()
	in.open, in.dead = outer, false
	return scratch
}

// declare makes a variable.
func (in *interpreter) declare(object types.Object, v Value) {
	v = in.copied(v, object.Type()).typed(object.Type())
	v.Num = v.Num.named()
	in.frame.cells[object] = &Cell{Name: object.Name(), Born: in.clock, value: v}
}

func (in *interpreter) variable(v *types.Var) *Cell {
	for f := in.frame; f != nil; f = f.outer {
		if c := f.cells[v]; c != nil {
			return c
		}
	}
	c := in.globals[v]
	if c == nil {
		c = &Cell{Name: v.Name(), value: unknown(v.Type(), 0)}
		if v.Pkg() != nil && c.value.Object != nil {
			c.value.Object.Origin = v.Pkg().Path() + "." + v.Name()
		}
		in.globals[v] = c
		if in.inTest(v) && (in.assigned[v] || is[*types.Struct](v.Type()) || is[*types.Pointer](v.Type())) {
			in.tests.cells = append(in.tests.cells, c)
		}
		in.initialise(v, c)
	}
	return c
}

// initialise gives a package variable the value that it is declared with, if
// nothing changes it.
func (in *interpreter) initialise(v *types.Var, c *Cell) {
	i := slices.IndexFunc(in.Info.InitOrder, func(i *types.Initializer) bool { return len(i.Lhs) == 1 && i.Lhs[0] == v })
	if i < 0 || in.assigned[v] || !in.frame.own && !is[*types.Signature](v.Type()) {
		return
	}
	// This happened before the benchmark began, and cannot be undone.
	start := *in
	start.frame, start.trail, start.clock, start.scouting = &frame{own: true}, nil, -lastFuel*100, false
	start.muted(func() { c.value = start.eval(in.Info.InitOrder[i].Rhs).typed(v.Type()) })
	in.spent = start.spent
}
