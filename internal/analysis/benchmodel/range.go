package benchmodel

import (
	"go/ast"
	"go/types"
	"slices"
)

func (in *interpreter) rangeStmt(s *ast.RangeStmt, label string) {
	over, t := in.use(s.X), in.Info.TypeOf(s.X)
	if p, ok := t.Underlying().(*types.Pointer); ok {
		t = p.Elem()
	}
	body := func(key, value Value) {
		in.assign(s, s.Key, key)
		in.assign(s, s.Value, value)
		in.stmt(s.Body)
	}
	if is[*types.Signature](t) && over.Object != nil && over.Object.function != nil {
		in.rangeFunc(s, label, over, body)
		return
	}
	if in.tabled(s, label, over, body) {
		return
	}
	length := over.Num
	switch u := t.Underlying().(type) {
	case *types.Array:
		length = constant(float64(u.Len()))
	case *types.Chan, *types.Map:
		length = apply(opSize)
	case *types.Signature:
		length = apply(opDerived, over.Num)
	}
	var turn Num
	head := func(loop *Loop) []bound {
		turn = loop.turn
		if is[*types.Chan](t) {
			in.emit(&Step{Kind: Receive, Node: s, Value: over})
		}
		return []bound{{s.X, length.plus(-1, turn)}}
	}
	in.iterate(s, label, head, func() {
		key := Value{Num: turn}
		if is[*types.Chan](t) || is[*types.Map](t) || is[*types.Signature](t) {
			key = unknown(in.Info.TypeOf(s.Key), in.clock)
		}
		body(key, in.element(over, in.Info.TypeOf(s.Value)))
	}, func() {})
}

// rangeFunc reads a loop over an iterator as the call that it is.
func (in *interpreter) rangeFunc(s *ast.RangeStmt, label string, iterator Value, body func(key, value Value)) {
	f, whole := in.frame, in.newExit(&Step{Kind: Block, Node: s})
	yield := &function{yield: func(args []Value) {
		inner, scouting := in.frame, in.scouting
		args = append(args, Value{}, Value{})
		e := in.newExit(&Step{Kind: Block})
		e.label, e.loops = label, true
		in.frame, f.exits = f, append(f.exits, e)
		returns, breaks := f.returns, f.exit.breaks
		in.nest(e.step, func() { body(args[0], args[1]) })
		if scouting {
			f.returns, f.exit.breaks = returns, breaks
		}
		in.frame, f.exits = inner, f.exits[:len(f.exits)-1]
		for jump := range e.step.Inside() {
			if jump.Kind == Break && jump.Target == e.step {
				jump.Target = whole.step
			}
		}
		in.meet(e, slices.Concat(e.breaks, e.continues))
	}}
	in.nest(whole.step, func() { in.invoke(&call{node: s.X, fun: iterator, args: []Value{in.functionValue(yield)}}) })
	in.dead = false
}
