package benchmodel

import (
	"go/ast"
	exact "go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"
)

// eval returns the first value of an expression.
func (in *interpreter) eval(e ast.Expr) Value {
	if values := in.values(e); len(values) > 0 {
		return values[0]
	}
	return Value{}
}

// use is eval for an expression whose value is looked at, and not just moved.
func (in *interpreter) use(e ast.Expr) Value {
	v := in.eval(e)
	in.examine(v)
	return v
}

func (in *interpreter) examine(v Value) {
	for _, call := range v.errors {
		in.examined[call] = true
	}
}

func (in *interpreter) values(e ast.Expr) []Value {
	if e == nil {
		return nil
	}
	in.spent++
	known := in.Info.Types[e]
	if known.Value != nil {
		return []Value{literal(known.Value).typed(known.Type)}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return in.values(e.X)
	case *ast.CallExpr:
		return in.prepare(e)()
	case *ast.TypeAssertExpr:
		v := in.use(e.X)
		if v.bench() != nil {
			return []Value{v, truth(holds(v, in.Info.TypeOf(e.Type)))}
		}
		return []Value{v.typed(in.Info.TypeOf(e.Type))}
	}
	t := in.Info.TypeOf(e)
	if tuple, ok := t.(*types.Tuple); ok { // v, ok := m[k]
		t = tuple.At(0).Type()
	}
	return []Value{in.operand(e, t).typed(t)}
}

func (in *interpreter) operand(expr ast.Expr, t types.Type) Value {
	switch e := expr.(type) {
	case *ast.Ident:
		switch object := in.Info.Uses[e].(type) {
		case *types.Nil:
			return Value{Num: constant(0), isNil: true}
		case *types.Func:
			return in.functionValue(&function{object: object})
		}
	case *ast.SelectorExpr:
		if method, ok := in.Info.Uses[e.Sel].(*types.Func); ok {
			return in.method(e, method)
		}
	case *ast.StarExpr:
		if is[*types.Struct](t) || is[*types.Array](t) {
			return in.eval(e.X)
		}
	case *ast.FuncLit:
		in.noteLiteral(e)
		return in.functionValue(&function{literal: e, outer: in.frame})
	case *ast.CompositeLit:
		return in.composite(e, t)
	case *ast.IndexListExpr:
		return in.eval(e.X)
	case *ast.IndexExpr:
		if is[*types.Signature](in.Info.TypeOf(e.X)) {
			return in.eval(e.X)
		}
		container := in.eval(e.X)
		in.use(e.Index)
		return in.element(container, t)
	case *ast.SliceExpr:
		v := in.eval(e.X)
		if e.High != nil {
			v.Num = in.use(e.High).Num
		}
		if e.Low != nil {
			v.Num = v.Num.plus(-1, in.use(e.Low).Num)
		}
		in.values(e.Max)
		v.text = nil
		return v
	case *ast.UnaryExpr:
		return in.unary(e, t)
	case *ast.BinaryExpr:
		x := in.use(e.X)
		if truth, ok := in.decided(x); ok && (e.Op == token.LAND && !truth || e.Op == token.LOR && truth) {
			return x
		}
		return arithmetic(e.Op, x, in.use(e.Y), t)
	}
	c := in.place(expr)
	if c == nil {
		return unknown(t, in.clock)
	}
	if c.countOf != nil {
		in.emit(&Step{Kind: ReadN, Node: expr, Bench: c.countOf})
	}
	return c.value
}

func literal(c exact.Value) Value {
	switch c.Kind() {
	case exact.Bool:
		return truth(exact.BoolVal(c))
	case exact.String:
		return text(exact.StringVal(c))
	case exact.Int, exact.Float:
		if f, _ := exact.Float64Val(c); math.Abs(f) < 1<<53 {
			return Value{Num: constant(f)}
		}
	}
	return Value{}
}

func truth(b bool) Value {
	if b {
		return Value{Num: constant(1)}
	}
	return Value{Num: constant(0)}
}

func text(s string) Value { return Value{Num: constant(float64(len(s))), text: &s} }

func (in *interpreter) functionValue(f *function) Value {
	return Value{Object: &Object{Born: in.clock, function: f}}
}

// place returns the cell that an expression names, or nil.
func (in *interpreter) place(expr ast.Expr) *Cell {
	switch e := ast.Unparen(expr).(type) {
	case *ast.Ident:
		if v, ok := in.Info.ObjectOf(e).(*types.Var); ok {
			return in.variable(v)
		}
	case *ast.StarExpr:
		pointer := in.eval(e.X)
		if pointer.Object != nil && pointer.Object.points != nil {
			return pointer.Object.points
		}
		return in.cell(pointer.Object, "*", in.Info.TypeOf(e))
	case *ast.SelectorExpr:
		selection := in.Info.Selections[e]
		if selection == nil {
			return in.place(e.Sel)
		}
		path := selection.Index()
		holder, t := in.embedded(in.eval(e.X), selection.Recv(), path[:len(path)-1])
		if b := holder.bench(); b != nil && e.Sel.Name == "N" {
			return b.count
		} else if b == nil && TypeName(t) == "testing.B" {
			in.lose(e)
		}
		return in.cell(holder.Object, e.Sel.Name, selection.Type())
	}
	return nil
}

// embedded follows the fields that a selector leaves unsaid, but not into a B.
func (in *interpreter) embedded(v Value, t types.Type, path []int) (Value, types.Type) {
	for _, i := range path {
		if p, ok := t.Underlying().(*types.Pointer); ok {
			t = p.Elem()
		}
		s, ok := t.Underlying().(*types.Struct)
		if !ok || TypeName(t) == "testing.B" {
			break
		}
		t = s.Field(i).Type()
		v = in.cell(v.Object, s.Field(i).Name(), t).value.typed(t)
	}
	return v, t
}

// address returns a pointer to what e names. That of a struct or an array is the
// same object.
func (in *interpreter) address(e ast.Expr) Value {
	t := in.Info.TypeOf(e)
	if _, element := ast.Unparen(e).(*ast.IndexExpr); element || is[*types.Struct](t) || is[*types.Array](t) {
		return in.eval(e)
	}
	c := in.place(e)
	if c == nil {
		return Value{Object: &Object{Born: in.clock, points: &Cell{Born: in.clock, value: in.eval(e)}}}
	}
	in.examine(c.value)
	return Value{Object: &Object{Born: c.Born, points: c}}
}

func (in *interpreter) unary(e *ast.UnaryExpr, t types.Type) Value {
	if e.Op == token.AND {
		return in.address(e.X)
	}
	switch v := in.use(e.X); e.Op {
	case token.ARROW:
		in.emit(&Step{Kind: Receive, Node: e, Value: v})
		return unknown(t, in.clock)
	case token.SUB:
		return Value{Num: v.Num.scaled(-1)}
	case token.NOT:
		return Value{Num: constant(1).plus(-1, v.Num)}
	}
	return Value{}
}

func (in *interpreter) composite(e *ast.CompositeLit, t types.Type) Value {
	if p, ok := t.Underlying().(*types.Pointer); ok { // an element of []*T
		t = p.Elem()
	}
	v := zero(t, in.clock)
	if v.Object == nil {
		return v
	}
	fields, isStruct := t.Underlying().(*types.Struct)
	for i, element := range e.Elts[:min(len(e.Elts), maxEntries)] {
		key := Value{Num: constant(float64(i))}
		pair, keyed := element.(*ast.KeyValueExpr)
		if keyed {
			element = pair.Value
		}
		if !isStruct {
			if keyed {
				key = in.eval(pair.Key)
			}
			v.Object.entries = append(v.Object.entries, entry{key, in.use(element)})
			continue
		}
		name := fields.Field(i).Name()
		if keyed {
			name = pair.Key.(*ast.Ident).Name
		}
		value := in.copied(in.use(element), in.Info.TypeOf(element))
		value.Num = value.Num.named()
		in.cell(v.Object, name, nil).value = value
	}
	if !isStruct && !is[*types.Array](t) {
		v.Num = constant(float64(len(e.Elts)))
	}
	if is[*types.Map](t) {
		v.Num = Num{} // its length is not followed
		v.Object.Size = constant(float64(len(e.Elts)))
	}
	return v
}

// element returns an element of a slice, array or map. Only functions, and what
// holds a B, keep their identity: any other could be a new one each time.
func (in *interpreter) element(container Value, t types.Type) Value {
	v := unknown(t, in.clock)
	o := container.Object
	if o == nil || v.Object == nil {
		return v
	}
	v.Object.Within = &container
	var known []Value
	for _, e := range o.entries {
		known = append(known, e.value)
	}
	if c := o.find("[]"); c != nil {
		known = append(known, c.value)
	}
	if len(known) > 0 && slices.ContainsFunc(reach(known[0]), func(o *Object) bool { return o.function != nil || o.bench != nil }) {
		v = known[0]
		for _, other := range known[1:] {
			v = in.join(v, other)
		}
	}
	return v
}
