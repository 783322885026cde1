package reach

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/text/distinct"
)

// The sub-benchmarks of a table differ in a function or an interface that the harness holds, and
// the source cannot say which has which. A short run can, if that value never changes while the
// benchmark runs. This file finds such calls.

// A steadyCall is a call that has the same target whenever one benchmark makes it.
type steadyCall struct {
	shape  string
	key    string // of its counter; empty for b.Run, whose target is the benchmark itself
	offset int    // of the statement that always makes it
}

// dispatch takes in a call whose target is the value of an operand.
func (d *declaration) dispatch(n *node, shape string, operand ast.Expr, call *ast.CallExpr, stack []ast.Node) {
	switch statement := statementOf(call, stack); {
	case isGo(call, stack):
		n.detachedShapes = distinct.Append(n.detachedShapes, shape)
	case statement == nil || !d.isSteady(operand, stack):
		n.calls = distinct.Append(n.calls, shape)
	default:
		n.steady = append(n.steady, steadyCall{shape, fmt.Sprintf("%s.call%d", n.key, len(n.steady)), d.offset(statement.Pos())})
	}
}

// statementOf returns the statement of a block that makes a call whenever it runs, or nil.
func statementOf(call ast.Node, stack []ast.Node) ast.Stmt {
	inner := call
	for _, outer := range slices.Backward(stack) {
		switch outer := outer.(type) {
		case *ast.BlockStmt:
			return inner.(ast.Stmt)
		case *ast.IfStmt:
			if inner == outer.Else {
				return nil
			}
		case *ast.BinaryExpr:
			if inner == outer.Y && (outer.Op == token.LAND || outer.Op == token.LOR) {
				return nil
			}
		case *ast.CaseClause, *ast.CommClause, *ast.ForStmt, *ast.LabeledStmt:
			return nil
		}
		inner = outer
	}
	return nil
}

// isSteady reports whether an operand is a harness's parameter, a variable that a sub-benchmark
// takes from its parent, or a field of either, and is never changed.
func (d *declaration) isSteady(operand ast.Expr, stack []ast.Node) bool {
	operand = ast.Unparen(operand)
	if selector, ok := operand.(*ast.SelectorExpr); ok {
		selection := d.info.Selections[selector]
		return selection != nil && selection.Kind() == types.FieldVal && !selection.Indirect() && d.isSteady(selector.X, stack)
	}
	id, _ := operand.(*ast.Ident)
	v, ok := d.info.Uses[id].(*types.Var)
	if !ok || v.Kind() == types.PackageVar {
		return false
	}
	owner, sub := d.scopeOf(v, stack)
	return owner != nil && d.isHarness(owner) && (v.Kind() == types.ParamVar || sub != nil) && len(d.changesOf(v)) == 0
}

// scopeOf returns the function that declares a local variable, and the outermost sub-benchmark
// within that which is on the stack. Either may be nil.
func (d *declaration) scopeOf(v *types.Var, stack []ast.Node) (owner ast.Node, sub *ast.FuncLit) {
	for _, outer := range slices.Backward(stack) {
		literal, isLiteral := outer.(*ast.FuncLit)
		_, isDecl := outer.(*ast.FuncDecl)
		switch {
		case (isLiteral || isDecl) && within(v.Pos(), outer):
			return outer, sub
		case isLiteral && d.isHarness(literal):
			sub = literal
		}
	}
	return nil, nil
}

func within(pos token.Pos, syntax ast.Node) bool { return syntax.Pos() <= pos && pos < syntax.End() }

// isHarness reports whether a function takes a *testing.B, and runs its loop or its sub-benchmarks.
// Such a function is called once for a sample, and not once for an operation.
func (d *declaration) isHarness(function ast.Node) bool {
	var signature *ast.FuncType
	switch function := function.(type) {
	case *ast.FuncDecl:
		signature = function.Type
	case *ast.FuncLit:
		signature = function.Type
	}
	if !slices.ContainsFunc(signature.Params.List, func(f *ast.Field) bool { return isB(d.info.TypeOf(f.Type)) }) {
		return false
	}
	for n := range ast.Preorder(function) {
		selector, ok := n.(*ast.SelectorExpr)
		if ok && slices.Contains([]string{"N", "Loop", "Run", "RunParallel"}, selector.Sel.Name) && isB(d.info.TypeOf(selector.X)) {
			return true
		}
	}
	return false
}

func isB(t types.Type) bool {
	pointer, ok := t.(*types.Pointer)
	if !ok {
		return false
	}
	named, ok := pointer.Elem().(*types.Named)
	return ok && named.Obj().Name() == "B" && named.Obj().Pkg().Path() == "testing"
}

// changesOf returns where a local variable, or a part of it, is assigned to again or has its address taken.
func (d *declaration) changesOf(v *types.Var) []token.Pos {
	if d.changes != nil {
		return d.changes[v]
	}
	d.changes = make(map[*types.Var][]token.Pos)
	ast.PreorderStack(d.syntax, nil, func(syntax ast.Node, stack []ast.Node) bool {
		var changed *ast.Ident
		switch syntax := syntax.(type) {
		case *ast.Ident:
			if isAssigned(syntax, stack) {
				changed = syntax
			}
		case *ast.UnaryExpr:
			if syntax.Op == token.AND {
				changed = gosource.Root(syntax.X)
			}
		case *ast.SelectorExpr:
			if d.pointerMethod(syntax) != nil {
				changed = gosource.Root(syntax.X)
			}
		}
		if v, ok := d.info.Uses[changed].(*types.Var); ok {
			d.changes[v] = append(d.changes[v], syntax.Pos())
		}
		return true
	})
	return d.changes[v]
}
