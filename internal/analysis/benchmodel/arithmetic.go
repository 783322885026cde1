package benchmodel

import (
	"go/token"
	"go/types"
	"math"

	"github.com/tare/tare/internal/analysis/callee"
)

// arithmetic applies a binary operator. The result is of type t, which may be
// nil for a comparison.
func arithmetic(op token.Token, x, y Value, t types.Type) Value {
	a, aKnown := x.Num.Const()
	b, bKnown := y.Num.Const()
	switch op {
	case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
		return compare(op, x, y)
	case token.LAND, token.LOR:
		decisive := map[token.Token]float64{token.LOR: 1}[op]
		switch {
		case aKnown && a == decisive, bKnown && b != decisive:
			return x
		case aKnown, bKnown:
			return y
		}
		return Value{Num: apply(opDerived, x.Num, y.Num)}
	case token.ADD:
		if x.text != nil && y.text != nil && len(*x.text) < 200 {
			return text(*x.text + *y.text)
		}
		return Value{Num: x.Num.plus(1, y.Num)}
	case token.SUB:
		return Value{Num: x.Num.plus(-1, y.Num)}
	case token.MUL:
		return Value{Num: x.Num.Times(y.Num)}
	case token.SHL:
		if bKnown && b < 53 {
			return Value{Num: x.Num.Times(constant(math.Exp2(b)))}
		}
		return Value{Num: apply(Product, x.Num, y.Num)}
	case token.SHR:
		if bKnown && b < 53 {
			return arithmetic(token.QUO, x, Value{Num: constant(math.Exp2(b))}, t)
		}
	case token.QUO:
		if aKnown && bKnown && b != 0 && callee.IsBasic(t, types.IsInteger) {
			return Value{Num: constant(math.Trunc(a / b))}
		}
		return Value{Num: x.Num.over(y.Num)}
	case token.REM, token.AND:
		if aKnown && bKnown && b != 0 && op == token.REM {
			return Value{Num: constant(math.Mod(a, b))}
		}
		if x.Num.IsN() {
			return Value{Num: apply(Least, x.Num, y.Num)} // near enough
		}
		return Value{Num: apply(opDerived, x.Num)}
	}
	return Value{}
}

// compare returns 0 or 1, or else a number derived from the gap between x and y.
func compare(op token.Token, x, y Value) Value {
	isFunction := func(v Value) bool { return v.Object != nil && v.Object.function != nil }
	gap := x.Num.plus(-1, y.Num)
	d, known := gap.Const()
	switch {
	case x.text != nil && y.text != nil && (op == token.EQL || op == token.NEQ):
		return truth((*x.text == *y.text) == (op == token.EQL))
	case x.isNil && y.isNil && is[*types.Signature](x.Type):
		return truth(op == token.EQL)
	case isFunction(x) && y.isNil:
		return truth(op == token.NEQ)
	case x.isNil || y.isNil || x.Object != nil || y.Object != nil || x.Sequence() || y.Sequence():
		return Value{}
	case !known:
		return Value{Num: apply(opDerived, gap)}
	}
	return truth(map[token.Token]bool{
		token.EQL: d == 0, token.NEQ: d != 0, token.LSS: d < 0, token.LEQ: d <= 0, token.GTR: d > 0, token.GEQ: d >= 0,
	}[op])
}

// Gap returns the difference between the two sides of a condition that is one
// comparison.
func (n Num) Gap() Num {
	if len(n.terms) == 1 && n.terms[0].op == opDerived && len(n.terms[0].args) == 1 {
		return n.terms[0].args[0]
	}
	return Num{}
}

// convert returns v as a conversion to t leaves it.
func (in *interpreter) convert(v Value, t types.Type) Value {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		switch {
		case u.Info()&types.IsString != 0 && v.Sequence():
			return Value{Num: v.Num, text: v.text, Type: t}
		case u.Info()&types.IsString != 0, u.Kind() == types.UnsafePointer:
			return unknown(t, in.clock).typed(t)
		case u.Kind() == types.Int8, u.Kind() == types.Uint8, u.Kind() == types.Int16, u.Kind() == types.Uint16:
			return Value{Type: t}
		}
	case *types.Slice:
		if callee.IsBasic(v.Type, types.IsString) || v.isNil {
			return Value{Num: v.Num, Object: in.newObject(), Type: t}
		}
	}
	return v.typed(t)
}
