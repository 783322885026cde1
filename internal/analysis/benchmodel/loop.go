package benchmodel

import (
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/callee"
)

// A Loop is what is known of a for statement.
type Loop struct {
	Style Style
	Bench *Benchmark // whose b.Loop or pb.Next it calls

	Count  Num // how many times it goes round, unless a jump ends it
	Span   Num // the distance from its start to its bound
	Stride Num // how much of the span one turn covers

	// Limits are the conditions that can end it apart from its count, such as the
	// second in "i < b.N && i < len(in)".
	Limits []ast.Expr

	// Gains holds, for each variable that it changes, how much a turn adds to the
	// variable or to its length, where that is known. Starts holds where it began.
	Gains, Starts map[*Cell]Num

	turn    Num
	endless bool // only a jump ends it
}

// A Style says what drives a loop.
type Style int

// The styles of loop.
const (
	Plain  Style = iota // it has nothing to do with the iteration count
	ByN                 // b.N, however indirectly
	ByLoop              // b.Loop
	ByNext              // pb.Next
)

// A bound is a condition that holds while gap is above zero.
type bound struct {
	expr ast.Expr
	gap  Num
}

// iterate reads a loop twice. The first time finds the variables that it changes.
// The second gives each of them a symbol, and so learns what one turn adds.
func (in *interpreter) iterate(node ast.Stmt, label string, head func(*Loop) []bound, body, post func()) {
	loop := &Loop{Gains: make(map[*Cell]Num), Starts: make(map[*Cell]Num)}
	step := &Step{Kind: Repeat, Node: node, Loop: loop}
	loop.turn = (&symbol{op: opTurn, loop: step}).num()
	var bounds []bound
	f, start := in.frame, in.newExit(step)
	round := func() *exit {
		e := in.newExit(step)
		e.label, e.loops = label, true
		f.exits = append(f.exits, e)
		in.nest(step, func() {
			bounds = head(loop)
			body()
			in.meet(e, e.continues)
			if !in.dead {
				post()
			}
		})
		f.exits = f.exits[:len(f.exits)-1]
		return e
	}
	if in.scouting {
		e := round()
		in.meet(e, e.breaks)
		in.dead = false
		return
	}
	var changed path
	in.scout(func() {
		e := round()
		in.meet(e, e.breaks)
		changed = slices.DeleteFunc(in.since(start), func(c change) bool { return c.cell.Born > start.born })
	})
	step.Steps = nil

	before, opened := make(map[*symbol]Num), make(map[*Cell]*symbol)
	for _, c := range changed {
		v := in.join(c.cell.value, c.value)
		opened[c.cell], loop.Starts[c.cell] = &symbol{op: opOpen, loop: step}, c.cell.value.Num
		before[opened[c.cell]], v.Num, v.text = c.cell.value.Num, opened[c.cell].num(), nil
		in.set(c.cell, v)
	}
	e := round()
	strides := make(map[*symbol]Num)
	for _, c := range changed {
		if gain, ok := opened[c.cell].gain(c.cell.value.Num); ok && !in.dead {
			loop.Gains[c.cell], strides[opened[c.cell]] = gain, gain
		}
	}
	loop.measure(bounds, before, strides)
	for s, gain := range strides {
		s.def = new(before[s].plus(1, gain.Times(loop.turn)))
	}

	turns := loop.turns(len(e.breaks) > 0)
	in.meet(e, e.breaks)
	last := in.since(start)
	in.undo(start)
	for _, c := range last {
		v := in.join(c.cell.value, c.value)
		if gain, ok := loop.Gains[c.cell]; ok {
			v.Num = c.cell.value.Num.plus(1, gain.Times(turns))
		} else if c.cell.value.Num.DependsOnN() {
			v.Num = apply(opDerived, c.cell.value.Num)
		} else {
			v.Num = unknown(v.Type, 0).Num
		}
		in.set(c.cell, v)
	}
	in.dead = loop.endless && len(e.breaks) == 0
}

// gain returns what a turn has added to the variable that s stood for at its start,
// given the value at its end. It is false if the turn did other than to add.
func (s *symbol) gain(end Num) (Num, bool) {
	gain := end.Minus(s.num())
	if slices.ContainsFunc(gain.terms, func(t term) bool { return t.symbol == s }) {
		return Num{}, false
	}
	// Of an amount that itself changes from turn to turn, only the sign is kept.
	if new(walk).mentions(gain, func(other *symbol) bool { return other.op == opOpen && other.loop == s.loop }) {
		return apply(opSize).scaled(gain.sign()), gain.sign() != 0
	}
	return gain, true
}

// turns returns how many times a loop has gone round when it is over.
func (loop *Loop) turns(breaks bool) Num {
	switch cut := breaks || len(loop.Limits) > 0; {
	case loop.Count.DependsOnN() && cut:
		return apply(opDerived, loop.Count)
	case loop.Count.DependsOnN(), loop.Count.NotNegative() && !cut:
		return loop.Count
	}
	return constant(0).either(apply(opSize))
}

// scout reads code and then takes back all that it did.
func (in *interpreter) scout(body func()) *Step {
	f, e, outer := in.frame, in.newExit(nil), in.scouting
	saved := *f
	exits := append([]*exit{f.exit}, f.exits...)
	var kept []exit
	for _, e := range exits {
		kept = append(kept, *e)
	}
	in.scouting = true
	steps := in.muted(body)
	in.scouting, *f = outer, saved
	for i, e := range exits {
		*e = kept[i]
	}
	in.undo(e)
	return steps
}

// sign returns 1 if n is surely positive, -1 if surely negative, and else 0.
func (n Num) sign() float64 {
	switch {
	case n.Positive():
		return 1
	case n.scaled(-1).Positive():
		return -1
	}
	return 0
}

// measure works out the count from the loop's conditions, given the values that
// its variables start with and what a turn adds to them.
func (loop *Loop) measure(bounds []bound, before, strides map[*symbol]Num) {
	strides[loop.turn.terms[0].symbol], before[loop.turn.terms[0].symbol] = constant(1), constant(0)
	defer delete(strides, loop.turn.terms[0].symbol)
	main := max(0, slices.IndexFunc(bounds, func(b bound) bool { return initial(b.gap, before).DependsOnN() }))
	for i, b := range bounds {
		if i != main {
			loop.Limits = append(loop.Limits, b.expr)
			continue
		}
		loop.Span, loop.Stride = initial(b.gap, before), constant(0)
		for _, t := range b.gap.resolved().terms {
			if _, changes := before[t.symbol]; changes {
				loop.Stride = loop.Stride.plus(-t.times, strides[t.symbol])
			}
		}
		if e, ok := b.expr.(*ast.BinaryExpr); ok && e.Op == token.NEQ && loop.Stride.sign() < 0 {
			loop.Span, loop.Stride = loop.Span.scaled(-1), loop.Stride.scaled(-1)
		}
		if !loop.Stride.Positive() {
			loop.Count = apply(opDerived, loop.Span)
			continue
		}
		loop.Count = loop.Span.over(loop.Stride)
		if len(loop.Count.terms) == 0 {
			loop.Count = constant(max(0, math.Ceil(loop.Count.constant)))
		}
	}
}

// initial returns what n is before the first turn.
func initial(n Num, before map[*symbol]Num) Num {
	return n.resolved().replaced(func(s *symbol) *Num {
		if value, ok := before[s]; ok {
			return &value
		}
		return nil
	})
}

func (in *interpreter) forStmt(s *ast.ForStmt, label string) {
	in.stmt(s.Init)
	if in.counted(s, label) {
		return
	}
	head := func(loop *Loop) []bound {
		loop.endless = s.Cond == nil
		return in.bounds(s.Cond)
	}
	in.iterate(s, label, head, func() { in.stmt(s.Body) }, func() { in.stmt(s.Post) })
}

func (in *interpreter) bounds(condition ast.Expr) []bound {
	if condition == nil {
		return nil
	}
	e, ok := ast.Unparen(condition).(*ast.BinaryExpr)
	switch {
	case ok && e.Op == token.LAND:
		return append(in.bounds(e.X), in.bounds(e.Y)...)
	case !ok || e.Op.Precedence() != token.LSS.Precedence() || !callee.IsBasic(in.Info.TypeOf(e.X), types.IsNumeric):
		if v := in.use(condition); !v.Num.Is(1) {
			return []bound{{condition, apply(opDerived, v.Num)}}
		}
		return nil // as when it is the yield of an iterator
	}
	x, y := in.use(e.X).Num, in.use(e.Y).Num
	if e.Op == token.GTR || e.Op == token.GEQ {
		x, y = y, x
	}
	if e.Op == token.LEQ || e.Op == token.GEQ {
		y = y.plus(1, constant(1))
	}
	return []bound{{e, y.plus(-1, x)}}
}
