package reach

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/text/distinct"
)

// A benchmark may work on what an earlier one left in a variable, and so depend on code that it never
// calls. This file finds the variables that may serve for that.

// variable takes in the use of an own package's variable.
func (d *declaration) variable(n *node, v *types.Var, id *ast.Ident, stack []ast.Node) {
	expr, outer := enclosing(id, stack)
	switch {
	case d.mayChange(v, expr, outer):
		n.shares = distinct.Append(n.shares, keyOf(v))
	case isAssigned(expr, stack):
		n.writes = distinct.Append(n.writes, keyOf(v))
		return
	default:
		n.reads = distinct.Append(n.reads, keyOf(v))
	}
	d.siblings(v, stack)
}

// mayChange reports whether the syntax around a package's variable may change what that refers to. The
// product's own pools and tables are used by all, so only a test's variable does so by being passed on.
func (d *declaration) mayChange(v *types.Var, expr ast.Expr, outer ast.Node) bool {
	ofTest := strings.HasSuffix(d.files.PositionFor(v.Pos(), false).Filename, "_test.go")
	switch outer := outer.(type) {
	case *ast.SendStmt:
		return outer.Chan == expr
	case *ast.UnaryExpr:
		return ofTest && outer.Op == token.AND
	case *ast.CallExpr:
		return ofTest && isReference(v.Type())
	}
	method := d.pointerMethod(outer)
	return method != nil && (ofTest || d.build.own(method.Pkg().Path()))
}

func isReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Map, *types.Chan:
		return true
	}
	return false
}

// siblings takes in a use of a variable by a harness, whose sub-benchmarks may share it.
func (d *declaration) siblings(v *types.Var, stack []ast.Node) {
	if isB(v.Type()) || !d.hasHarness() {
		return
	}
	first := slices.IndexFunc(stack, func(outer ast.Node) bool {
		_, literal := outer.(*ast.FuncLit)
		return literal && !within(v.Pos(), outer)
	})
	if first < 0 {
		// The cases of a table may each be given it.
		_, inTable := innermost[*ast.CompositeLit](stack)
		d.node.siblingsShare = d.node.siblingsShare || inTable && isReference(v.Type())
		return
	}
	user := stack[first]
	d.users[v] = cmp.Or(d.users[v], user)
	several := d.users[v] != user
	if !several && isPerTurn(v, stack[:first]) {
		return
	}
	shared := slices.ContainsFunc(d.changesOf(v), func(pos token.Pos) bool { return within(pos, user) && v.Kind() != types.PackageVar })
	switch t := v.Type().Underlying().(type) {
	case *types.Basic, *types.Signature:
	case *types.Slice:
		// What the cases of one table all get is their input. Among others, it may be an earlier one's output.
		_, plain := t.Elem().Underlying().(*types.Basic)
		shared = shared || several || !plain
	default:
		shared = true
	}
	d.node.siblingsShare = d.node.siblingsShare || shared
}

// hasHarness reports whether the declaration is a function that is a harness.
func (d *declaration) hasHarness() bool {
	if d.harness == nil {
		function, ok := d.syntax.(*ast.FuncDecl)
		d.harness, d.users = new(ok && d.isHarness(function)), make(map[*types.Var]ast.Node)
	}
	return *d.harness
}

// isPerTurn reports whether the innermost loop on a stack makes a variable anew in each turn.
func isPerTurn(v *types.Var, stack []ast.Node) bool {
	for _, outer := range slices.Backward(stack) {
		switch outer.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return within(v.Pos(), outer)
		}
	}
	return false
}

// pointerMethod returns the method that some syntax selects, if that has a pointer for its receiver.
func (d *declaration) pointerMethod(syntax ast.Node) *types.Func {
	selector, _ := syntax.(*ast.SelectorExpr)
	selection := d.info.Selections[selector]
	if selection == nil || selection.Kind() != types.MethodVal {
		return nil
	}
	method := selection.Obj().(*types.Func)
	if _, pointer := method.Signature().Recv().Type().(*types.Pointer); !pointer {
		return nil
	}
	return method
}

// isAssigned reports whether a variable, or a part of it, is what a statement assigns to.
func isAssigned(variable ast.Expr, stack []ast.Node) bool {
	var targets []ast.Expr
	switch statement, _ := innermost[ast.Stmt](stack); statement := statement.(type) {
	case *ast.AssignStmt:
		targets = statement.Lhs
	case *ast.IncDecStmt:
		targets = []ast.Expr{statement.X}
	case *ast.RangeStmt:
		targets = []ast.Expr{statement.Key, statement.Value}
	}
	return slices.ContainsFunc(targets, func(target ast.Expr) bool { return gosource.Root(target) == gosource.Root(variable) })
}
