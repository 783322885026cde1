package benchmodel

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/tare/tare/internal/analysis/callee"
	"github.com/tare/tare/internal/text/distinct"
)

// A Value is what is known of the result of an expression. The zero Value says
// nothing.
type Value struct {
	Num    Num        // the number; 0 or 1 for a bool; the length of a slice or string
	Object *Object    // what it refers to, or the struct that it is
	Type   types.Type // its type, or that of what an interface holds; nil if unknown

	text   *string         // of a string that is known
	isNil  bool            // surely nil
	errors []*ast.CallExpr // the calls whose error it may be
}

// An Object is something with an identity: a struct, the array behind a slice,
// a map, a channel, a function, a *testing.B.
type Object struct {
	Born   int     // the time of its making, comparable with Step.Order
	Origin string  // the full name of the unseen function that returned it
	Size   Num     // the capacity of a slice or channel, or what a reader has to give
	Within *Value  // the slice that it is an unknown element of
	Wraps  []Value // what its unseen constructor was given

	bench    *Benchmark // of a *testing.B
	parallel *Benchmark // of a *testing.PB
	function *function
	points   *Cell     // of a pointer to a variable that is no struct
	either   []*Object // what it may really be
	cells    []*Cell   // fields; "*" is what a pointer points to, "[]" what was stored as an element
	entries  []entry   // of a literal slice or map
	zeroed   bool      // a field that has no cell yet is zero
}

type entry struct{ key, value Value }

// A Cell is a variable or a field.
type Cell struct {
	Name  string
	Born  int
	Owner *Object // of a field

	value   Value
	countOf *Benchmark // it is this benchmark's b.N
}

// A function is a function value.
type function struct {
	object   *types.Func
	literal  *ast.FuncLit
	outer    *frame // what a literal captures
	receiver *Value
	yield    func([]Value) // the body of a loop over an iterator
}

func (in *interpreter) newObject() *Object { return &Object{Born: in.clock} }

// unknown returns some value of type t, which has existed since born.
func unknown(t types.Type, born int) Value {
	if t == nil {
		return Value{}
	}
	v := Value{Num: apply(opUnknown)}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Info()&types.IsString != 0 {
			v.Num = apply(opSize)
		}
		return v
	case *types.Slice:
		v.Num = apply(opSize)
	case *types.Array:
		v.Num = constant(float64(u.Len()))
	}
	v.Object = &Object{Born: born}
	return v.typed(t)
}

func zero(t types.Type, born int) Value {
	v := unknown(t, born)
	switch t.Underlying().(type) {
	case *types.Basic, *types.Slice:
		v.Num = constant(0)
	case *types.Struct:
		v.Object.zeroed = true
	case *types.Signature:
		return Value{isNil: true}
	}
	return v
}

// typed records t as the type of v, unless it hides the type within.
func (v Value) typed(t types.Type) Value {
	if t != nil && !types.IsInterface(t) {
		v.Type = t
	}
	return v
}

func (v Value) bench() *Benchmark {
	if v.Object == nil {
		return nil
	}
	return v.Object.bench
}

// Sequence reports whether v is a slice or a string, so that Num is a length.
func (v Value) Sequence() bool {
	return is[*types.Slice](v.Type) || callee.IsBasic(v.Type, types.IsString)
}

// cell returns the field of o that has this name and type.
func (in *interpreter) cell(o *Object, name string, t types.Type) *Cell {
	if o == nil {
		o = in.newObject()
	}
	if c := o.find(name); c != nil {
		return c
	}
	c := &Cell{Name: name, Born: o.Born, Owner: o, value: unknown(t, o.Born)}
	if o.zeroed && t != nil {
		c.value = zero(t, o.Born)
	}
	for i, other := range o.either {
		if v := in.cell(other, name, t).value; i == 0 {
			c.value = v
		} else {
			c.value = in.join(c.value, v)
		}
	}
	o.cells = append(o.cells, c)
	return c
}

// variables returns the cells that whoever has o can change.
func (o *Object) variables() []*Cell {
	if o.points != nil {
		return []*Cell{o.points}
	}
	return o.cells
}

func (o *Object) find(name string) *Cell {
	if i := slices.IndexFunc(o.cells, func(c *Cell) bool { return c.Name == name }); i >= 0 {
		return o.cells[i]
	}
	return nil
}

// copied returns v as an assignment to a variable of type t leaves it: structs
// and arrays are copied, and all else is shared.
func (in *interpreter) copied(v Value, t types.Type) Value {
	if v.Object == nil || !is[*types.Struct](t) && !is[*types.Array](t) {
		return v
	}
	from := v.Object
	v.Object = &Object{Born: in.clock, entries: from.entries, either: from.either, zeroed: from.zeroed}
	if s, ok := t.Underlying().(*types.Struct); ok && s.NumFields() <= 16 {
		// What the fields refer to is as old as the original.
		for f := range s.Fields() {
			if !is[*types.Basic](f.Type()) {
				in.cell(from, f.Name(), f.Type())
			}
		}
	}
	for _, c := range from.cells {
		v.Object.cells = append(v.Object.cells, &Cell{Name: c.Name, Born: in.clock, Owner: v.Object, value: in.copied(c.value, fieldType(t, c.Name))})
	}
	return v
}

func fieldType(t types.Type, name string) types.Type {
	if s, ok := t.Underlying().(*types.Struct); ok {
		for f := range s.Fields() {
			if f.Name() == name {
				return f.Type()
			}
		}
	}
	return nil
}

// join returns a value that is a on one path and b on another.
func (in *interpreter) join(a, b Value) Value {
	v := Value{Num: a.Num.either(b.Num), Object: a.Object, Type: a.Type, isNil: a.isNil && b.isNil}
	v.errors = distinct.Append(slices.Clip(a.errors), b.errors...)
	if a.text != nil && b.text != nil && *a.text == *b.text {
		v.text = a.text
	}
	switch {
	case a.Object == nil:
		v.Object, v.Type = b.Object, b.Type
	case b.Object != nil && b.Object != a.Object:
		either := distinct.Append(slices.Clip(a.Object.choices()), b.Object.choices()...)
		v.Object = &Object{Born: max(a.Object.Born, b.Object.Born), either: either[:min(len(either), maxChoices)]}
		if a.Type == nil || b.Type == nil || !types.Identical(a.Type, b.Type) {
			v.Type = nil
		}
	}
	return v
}

func (o *Object) choices() []*Object {
	if len(o.either) > 0 {
		return o.either
	}
	return []*Object{o}
}

// May reports whether o and p may be one and the same.
func (o *Object) May(p *Object) bool {
	return o != nil && p != nil && slices.ContainsFunc(o.choices(), func(q *Object) bool { return slices.Contains(p.choices(), q) })
}

// reach returns the objects that code could get at from values, nearest first.
func reach(values ...Value) []*Object {
	var found []*Object
	add := func(o *Object) {
		if o != nil && len(found) < maxReach && !slices.Contains(found, o) {
			found = append(found, o)
		}
	}
	for _, v := range values {
		add(v.Object)
	}
	for i := 0; i < len(found); i++ {
		o := found[i]
		for _, c := range o.variables() {
			add(c.value.Object)
		}
		for _, other := range o.either {
			add(other)
		}
		for _, v := range o.Wraps {
			add(v.Object)
		}
		for _, e := range o.entries[:min(len(o.entries), 4)] {
			add(e.value.Object)
		}
		if o.function != nil && o.function.receiver != nil {
			add(o.function.receiver.Object)
		}
	}
	return found
}

func is[T types.Type](t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(T)
	return ok
}

// IsError reports whether t is the type error.
func IsError(t types.Type) bool {
	return t != nil && types.Identical(t, types.Universe.Lookup("error").Type())
}

// TypeName returns a name such as "bytes.Buffer" for t, or what t points to.
func TypeName(t types.Type) string {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path() + "." + named.Obj().Name()
	}
	return ""
}

func hasMethod(t types.Type, names ...string) bool {
	return t != nil && slices.ContainsFunc(names, func(name string) bool {
		found, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		_, ok := found.(*types.Func)
		return ok
	})
}
