package benchmodel

import (
	"go/ast"
	"go/types"
	"slices"
)

func (in *interpreter) builtin(e *ast.CallExpr, args []Value) Value {
	t := in.Info.TypeOf(e)
	id, ok := ast.Unparen(e.Fun).(*ast.Ident)
	if !ok || len(args) == 0 { // package unsafe, or recover
		return unknown(t, in.clock)
	}
	first := args[0]
	for _, v := range args {
		in.examine(v)
	}
	switch id.Name {
	case "len":
		if first.Sequence() {
			return Value{Num: first.Num}
		}
		return Value{Num: apply(opSize)}
	case "cap":
		if first.Object != nil {
			return Value{Num: first.Object.Size}
		}
	case "new":
		if p, ok := t.(*types.Pointer); ok && is[*types.Struct](p.Elem()) && in.Info.Types[e.Args[0]].IsType() {
			return zero(p.Elem(), in.clock)
		}
	case "make":
		return in.allocate(e, args[1:], t)
	case "append":
		return in.extend(e, first, args[1:])
	case "min", "max":
		return Value{Num: extreme(id.Name == "min", args)}
	case "copy":
		in.touch(e, reach(first))
		in.emit(&Step{Kind: Bulk, Node: e, Name: "copy", Value: Value{Num: extreme(true, args)}})
	case "clear", "delete":
		in.touch(e, reach(first))
	case "close":
		in.emit(&Step{Kind: Close, Node: e, Value: first})
	case "panic":
		in.abort(e)
	}
	return unknown(t, in.clock)
}

func (in *interpreter) allocate(e *ast.CallExpr, sizes []Value, t types.Type) Value {
	v := unknown(t, in.clock)
	if len(sizes) == 0 || v.Object == nil {
		return v
	}
	v.Object.Size = sizes[len(sizes)-1].Num
	if is[*types.Slice](t) {
		v.Num = sizes[0].Num
	}
	in.emit(&Step{Kind: Bulk, Node: e, Name: "make", Value: Value{Num: v.Object.Size, Object: v.Object}})
	return v
}

func (in *interpreter) extend(e *ast.CallExpr, to Value, added []Value) Value {
	more := constant(float64(len(added)))
	if e.Ellipsis.IsValid() {
		more = added[0].Num
		if !more.NotNegative() {
			more = apply(opSize)
		}
		in.emit(&Step{Kind: Bulk, Node: e, Name: "append", Value: Value{Num: more}})
	}
	if to.Object == nil {
		to.Object = in.newObject()
	}
	for _, v := range added {
		in.keep(to.Object, v)
	}
	in.emit(&Step{Kind: Store, Node: e, Name: "append", Value: to})
	return Value{Num: to.Num.plus(1, more), Object: to.Object}
}

// extreme returns the least or the greatest of values.
func extreme(least bool, values []Value) Num {
	var nums []Num
	var constants []float64
	for _, v := range values {
		nums = append(nums, v.Num)
		if c, ok := v.Num.Const(); ok {
			constants = append(constants, c)
		}
	}
	switch all := len(constants) == len(values); {
	case every(nums, nums[0].Equal):
		return nums[0]
	case least && all:
		return constant(slices.Min(constants))
	case least:
		return apply(Least, nums...)
	case all:
		return constant(slices.Max(constants))
	}
	return apply(Most, nums...)
}
