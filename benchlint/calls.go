package benchlint

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/tare/tare/internal/analysis/benchmodel"
	"github.com/tare/tare/internal/analysis/callee"
)

// What several rules ask of calls.

// operations returns the timed calls that the benchmark's own code makes in a loop.
// A helper that has b is part of the benchmark, and not an operation.
func operations(loop *step) []*step {
	return loop.All(func(s *step) bool {
		_, isCall := s.Node.(*ast.CallExpr)
		return s.Kind == benchmodel.Call && isCall && s.Own && s.Timer != benchmodel.Stopped &&
			s.Parent.Kind != benchmodel.Callback && !inHeader(s, loop)
	})
}

func inHeader(s, loop *step) bool {
	statement, ok := loop.Node.(*ast.ForStmt)
	return ok && within(s.Node, statement) && !within(s.Node, statement.Body)
}

// summaryOf returns the summary of a function that is called by its name, or by
// that of a local variable that never holds another.
func summaryOf(b *benchmark, call *ast.CallExpr) callee.Summary {
	p := b.Package
	if fn := typeutil.StaticCallee(p.Info, call); fn != nil {
		return p.Of(fn)
	}
	if id, ok := ast.Unparen(call.Fun).(*ast.Ident); ok {
		switch value := soleValue(b, id).(type) {
		case *ast.FuncLit:
			return p.OfLiteral(value)
		case *ast.Ident:
			fn, _ := p.Info.Uses[value].(*types.Func)
			return p.Of(fn)
		}
	}
	return callee.Summary{}
}

// called returns the function of a call as the source names it.
func called(s *step) string {
	if call, ok := s.Node.(*ast.CallExpr); ok {
		if name := types.ExprString(call.Fun); len(name) <= 40 {
			return name
		}
	}
	if s.Func != nil {
		return s.Func.Name()
	}
	return "the call"
}

// ownCall returns the last step on the way to s that is in the benchmark's own
// code: s itself, or the call into the code under test that holds it.
func ownCall(s *step) *step {
	for !s.Own && s.Parent != nil {
		s = s.Parent
	}
	return s
}

// harnessCall returns the last step on the way to s that is in code that has b.
func harnessCall(s *step) *step {
	for !s.Harness && s.Parent != nil {
		s = s.Parent
	}
	return s
}

// standard reports whether a step calls a public package of the standard library.
func standard(s *step) bool {
	first, _, _ := strings.Cut(s.Package(), "/")
	return slices.Contains(strings.Fields(`archive bufio bytes compress container context crypto database debug embed encoding errors
		expvar flag fmt go hash html image index io iter log maps math mime net os path reflect regexp runtime slices sort strconv
		strings sync syscall testing text time unicode unique weak`), first) && !strings.Contains(s.Package(), "/internal/")
}
