package benchlint

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/tare/tare/internal/gosource"
)

func constFolded() rule {
	return rule{
		name:    "const-folded",
		summary: "the compiler works out the result beforehand",
		detail: `When every input of a small, pure function is known at compile time, the loop only
stores a finished answer. A sink does not help. Nor, since Go 1.26, does b.Loop.`,
		wrong: `
for range b.N {
	sink = square(12)
}`,
		right: `
for i := range b.N {
	sink = square(i)
}`,
		yieldsTo: []rule{resultDiscarded()},
		check:    checkConstFolded,
	}
}

func checkConstFolded(b *benchmark) []fault {
	for _, loop := range b.Measured {
		calls := operations(loop)
		for _, s := range calls {
			call := s.Node.(*ast.CallExpr)
			// Go 1.24 and 1.25 inline nothing within b.Loop.
			if b.Release() < 26 && protected(b, call) || !folded(b, call) || inLargerSum(b, call) {
				continue
			}
			// A constant that feeds other work is only an input of that work.
			if !slices.ContainsFunc(calls, func(other *step) bool {
				return !other.Holds(s) && !s.Holds(other) && other.Name != "runtime.KeepAlive" && !folded(b, other.Node.(*ast.CallExpr))
			}) {
				return one(s, fmt.Sprintf("every input of %s is known at compile time, so the loop only stores an answer that the compiler worked out", called(s)),
					"take the inputs from a package variable or a slice, or vary them")
			}
		}
	}
	return nil
}

// inLargerSum reports whether a call is one operand of arithmetic whose other is work.
func inLargerSum(b *benchmark, call *ast.CallExpr) bool {
	sum, ok := parent(b.Package, call).(*ast.BinaryExpr)
	return ok && slices.ContainsFunc([]ast.Expr{sum.X, sum.Y}, func(e ast.Expr) bool {
		_, variable := e.(*ast.Ident)
		return !variable && !fixed(b, e)
	})
}

// folded reports whether the compiler reduces a call to a constant.
func folded(b *benchmark, call *ast.CallExpr) bool {
	inputs := call.Args
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && b.Package.Info.Selections[selector] != nil {
		inputs = append([]ast.Expr{selector.X}, inputs...)
	}
	return len(inputs) > 0 && !slices.ContainsFunc(inputs, func(e ast.Expr) bool { return !fixed(b, e) }) && summaryOf(b, call).Folds
}

// fixed reports whether the compiler knows the value of e.
func fixed(b *benchmark, expr ast.Expr) bool {
	info := b.Package.Info
	if info.Types[expr].Value != nil {
		return true
	}
	switch e := ast.Unparen(expr).(type) {
	case *ast.Ident:
		value := soleValue(b, e)
		return value != nil && fixed(b, value)
	case *ast.BasicLit:
		return true
	case *ast.UnaryExpr:
		return e.Op != token.AND && e.Op != token.ARROW && fixed(b, e.X)
	case *ast.BinaryExpr:
		return isNumeric(info.TypeOf(e.X)) && fixed(b, e.X) && fixed(b, e.Y)
	case *ast.SelectorExpr:
		return info.Selections[e] != nil && fixed(b, e.X)
	case *ast.KeyValueExpr:
		return fixed(b, e.Value)
	case *ast.CompositeLit:
		// A larger struct lives in memory, where constants are not followed.
		fields, ok := info.TypeOf(e).Underlying().(*types.Struct)
		return ok && fields.NumFields() <= 4 && !slices.ContainsFunc(e.Elts, func(e ast.Expr) bool { return !fixed(b, e) })
	case *ast.CallExpr:
		if info.Types[e.Fun].IsType() {
			return isNumeric(info.TypeOf(e)) && fixed(b, e.Args[0])
		}
		return folded(b, e)
	}
	return false
}

// soleValue returns the expression that a local variable is declared with, if it is
// declared in the function that uses it and never changes. Otherwise it is nil.
func soleValue(b *benchmark, id *ast.Ident) ast.Expr {
	p := b.Package
	v, ok := p.Info.Uses[id].(*types.Var)
	owner := function(p, id)
	if !ok || v.Kind() != types.LocalVar || owner == nil || v.Pos() < owner.Pos() {
		return nil
	}
	var value ast.Expr
	changes := func(e ast.Expr) bool {
		return e != nil && gosource.Root(e) != nil && p.Info.Uses[gosource.Root(e)] == v
	}
	declares := func(name ast.Expr, i, n int, values []ast.Expr) {
		if name.Pos() == v.Pos() && len(values) == n {
			value = values[i]
		} else if name.Pos() == v.Pos() && len(values) == 0 && isNumeric(v.Type()) {
			value = &ast.BasicLit{Kind: token.INT, Value: "0"}
		}
	}
	if contains(owner, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.ValueSpec:
			for i, name := range n.Names {
				declares(name, i, len(n.Names), n.Values)
			}
		case *ast.AssignStmt:
			for i, target := range n.Lhs {
				declares(target, i, len(n.Lhs), n.Rhs)
			}
			return slices.ContainsFunc(n.Lhs, changes)
		case *ast.IncDecStmt:
			return changes(n.X)
		case *ast.RangeStmt:
			return changes(n.Key) || changes(n.Value)
		case *ast.UnaryExpr:
			return n.Op == token.AND && changes(n.X)
		case *ast.SelectorExpr:
			if method, ok := p.Info.Uses[n.Sel].(*types.Func); ok && method.Signature().Recv() != nil {
				_, takesAddress := method.Signature().Recv().Type().(*types.Pointer)
				return takesAddress && changes(n.X)
			}
		}
		return false
	}) {
		return nil
	}
	return value
}
