package benchlint

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/tare/tare/internal/analysis/benchmodel"
	"github.com/tare/tare/internal/analysis/callee"
)

func resultDiscarded() rule {
	return rule{
		name:    "result-discarded",
		summary: "the compiler deletes a call whose result is unused",
		detail: `A call that is inlined and has no side effects leaves nothing behind when its
result is unused, and the benchmark times an empty loop. Assigning to _ does not
help, nor does a local variable that ends in _ = v. Within "for b.Loop()", written
exactly so, the compiler keeps results alive.`,
		wrong: `
for i := range b.N {
	bits.OnesCount(uint(i))
}`,
		right: `
total := 0
for i := range b.N {
	total += bits.OnesCount(uint(i))
}
sink = total`,
		check: checkResultDiscarded,
	}
}

func checkResultDiscarded(b *benchmark) []fault {
	for _, loop := range b.Measured {
		calls := operations(loop)
		for _, s := range calls {
			call := s.Node.(*ast.CallExpr)
			if protected(b, call) || !unused(b, call, make(map[types.Object]bool)) || !summaryOf(b, call).Vanishes || !isTheWork(b, s, calls) {
				continue
			}
			f := fault{at: s, message: fmt.Sprintf("%s is inlined and has no side effects, and its result is unused, so the compiler deletes it and the loop times nothing", called(s)),
				remedy: "add up the results, and store the sum in a package variable"}
			f.fix = toLoop(b, loop, call)
			if f.fix != nil {
				f.remedy = "write the loop as for b.Loop(), which keeps results alive"
			}
			return []fault{f}
		}
	}
	return nil
}

// isTheWork reports whether a call is what the benchmark means to time, and not an
// idle look at the result of something else.
func isTheWork(b *benchmark, s *step, calls []*step) bool {
	return s.Func != nil && named(b, s.Func.Name()) && len(s.Func.Name()) > 3 || !slices.ContainsFunc(calls, func(other *step) bool {
		return !other.Holds(s) && !s.Holds(other) && !summaryOf(b, other.Node.(*ast.CallExpr)).Vanishes && !makesInput(other)
	})
}

func makesInput(s *step) bool {
	return slices.Contains([]string{"math/rand", "math/rand/v2", "sync/atomic"}, s.Package())
}

// protected reports whether node is in the body of a "for b.Loop()".
func protected(b *benchmark, node ast.Node) bool {
	return slices.ContainsFunc(enclosing(b.Package, node), func(outer ast.Node) bool {
		loop, ok := outer.(*ast.ForStmt)
		if !ok || loop.Cond == nil {
			return false
		}
		call, ok := ast.Unparen(loop.Cond).(*ast.CallExpr)
		if !ok {
			return false
		}
		selector, ok := call.Fun.(*ast.SelectorExpr)
		if !ok {
			return false
		}
		method, ok := b.Package.Info.Uses[selector.Sel].(*types.Func)
		return ok && method.FullName() == "(*testing.B).Loop"
	})
}

// unused reports whether the value of e has no bearing on anything that the
// program does. The variables in assumed are taken to have none.
func unused(b *benchmark, e ast.Expr, assumed map[types.Object]bool) bool {
	p := b.Package
	switch outer := parent(p, e).(type) {
	case *ast.ExprStmt, *ast.IncDecStmt:
		return true
	case *ast.UnaryExpr:
		return outer.Op != token.AND && outer.Op != token.ARROW && unused(b, outer, assumed)
	case *ast.BinaryExpr:
		return outer.Op != token.LAND && outer.Op != token.LOR && isNumeric(p.Info.TypeOf(e)) && unused(b, outer, assumed)
	case *ast.SelectorExpr:
		selection := p.Info.Selections[outer]
		return selection != nil && selection.Kind() == types.FieldVal && !selection.Indirect() && unused(b, outer, assumed)
	case *ast.CallExpr:
		converts := p.Info.Types[outer.Fun].IsType() && isNumeric(p.Info.TypeOf(outer))
		return !within(e, outer.Fun) && unused(b, outer, assumed) && (converts || summaryOf(b, outer).Vanishes)
	case *ast.IfStmt:
		return outer.Else == nil && !slices.ContainsFunc(outer.Body.List, func(s ast.Stmt) bool {
			count, ok := s.(*ast.IncDecStmt)
			return !ok || !dead(b, count.X, assumed)
		})
	case *ast.ValueSpec:
		return !slices.ContainsFunc(outer.Names, func(name *ast.Ident) bool { return !dead(b, name, assumed) })
	case *ast.AssignStmt:
		targets := outer.Lhs
		if i := slices.IndexFunc(outer.Rhs, func(r ast.Expr) bool { return within(e, r) }); i < 0 {
			return true // it is assigned to
		} else if len(outer.Rhs) == len(targets) {
			targets = targets[i : i+1]
		}
		return !slices.ContainsFunc(targets, func(target ast.Expr) bool { return !dead(b, target, assumed) })
	}
	return false
}

// dead reports whether target is blank, or a local variable whose value is unused.
func dead(b *benchmark, target ast.Expr, assumed map[types.Object]bool) bool {
	id, ok := target.(*ast.Ident)
	if !ok || id.Name == "_" {
		return ok
	}
	p := b.Package
	v, ok := p.Info.ObjectOf(id).(*types.Var)
	owner := function(p, id)
	if !ok || v.Kind() != types.LocalVar || owner == nil || v.Pos() < owner.Pos() || types.IsInterface(v.Type()) && !benchmodel.IsError(v.Type()) {
		return false
	}
	if assumed[v] {
		return true
	}
	assumed[v] = true
	return !contains(owner, func(node ast.Node) bool {
		use, ok := node.(*ast.Ident)
		return ok && p.Info.Uses[use] == v && (function(p, use) != owner || !unused(b, use, assumed))
	})
}

func isNumeric(t types.Type) bool { return callee.IsBasic(t, types.IsNumeric|types.IsBoolean) }

// toLoop returns the edit that makes a plain loop over b.N into "for b.Loop()",
// where that changes nothing else and keeps the call from being folded away.
func toLoop(b *benchmark, loop *step, call *ast.CallExpr) []analysis.TextEdit {
	p := b.Package
	name := nameOfB(p, loop.Node)
	reads := b.Root.All(func(s *step) bool { return s.Kind == benchmodel.ReadN })
	if !hasLoop(b) || name == "" || len(reads) != 1 || !loop.Loop.Count.IsN() || len(loop.Loop.Limits) > 0 || !loop.Times(nil).Is(1) ||
		function(p, call) != b.Func || loop.Under(benchmodel.Go, benchmodel.Parallel) != nil || folded(b, call) ||
		b.Does("StopTimer") != nil || loop.Has(func(s *step) bool { return s.Kind == benchmodel.Break && !loop.Holds(s.Target) }) {
		return nil
	}
	var body *ast.BlockStmt
	switch n := loop.Node.(type) {
	case *ast.ForStmt:
		if init, ok := n.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE {
			body = n.Body
		}
	case *ast.RangeStmt:
		if n.Key == nil {
			body = n.Body
		}
	}
	_, bare := parent(p, call).(*ast.ExprStmt)
	if body == nil || !within(reads[0].Node, loop.Node) || !bare && b.Release() < 26 || contains(body, func(node ast.Node) bool {
		id, ok := node.(*ast.Ident)
		return ok && p.Info.Uses[id] != nil && loop.Node.Pos() <= p.Info.Uses[id].Pos() && p.Info.Uses[id].Pos() < body.Pos()
	}) {
		return nil
	}
	return []analysis.TextEdit{replace(loop.Node.Pos(), body.Pos(), "for "+name+".Loop() ")}
}
