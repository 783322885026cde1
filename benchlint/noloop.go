package benchlint

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"github.com/tare/tare/internal/analysis/benchmodel"
)

func noLoop() rule {
	return rule{
		name:    "no-loop",
		summary: "the work does not depend on the iteration count",
		detail: `The work runs once, a fixed number of times or until a deadline. The harness
raises b.N in vain, and then divides a fixed time by up to a billion.`,
		wrong: `parse(input)`,
		right: `
for b.Loop() {
	parse(input)
}`,
		yieldsTo: []rule{outerB(), nInParallel(), loopMisuse(), nAssigned(), nAsSize(), wrongCount()},
		check:    checkNoLoop,
	}
}

func checkNoLoop(b *benchmark) []fault {
	if !b.Leaf() || len(b.Measured) > 0 || b.Escapes() || b.Does("Loop", "RunParallel", "Run") != nil || b.Func == nil || ownMeasure(b) {
		return nil
	}
	works := false
	for s := range b.Root.Inside() {
		switch {
		case s.Kind == benchmodel.Lend && s.Name == "testing.TB": // it may be asserted to *testing.B
			return nil
		case s.Kind == benchmodel.ReadN && !onlyReported(b, s):
			return nil
		}
		works = works || s.Kind == benchmodel.Repeat || s.Kind == benchmodel.Write ||
			s.Kind == benchmodel.Call && s.Parent != b.Root && !s.Has(func(s *step) bool { return s.Kind == benchmodel.Method }) && !asksAboutRun(s)
	}
	if finishes := benchmodel.Flow(b, uint8(1), func(_ *step, alive uint8) uint8 { return alive }) != 0; !works || !finishes {
		return nil
	}
	return one(b.Root.Steps[0], "the work does not depend on b.N, so a fixed time is divided by an ever larger count and ns/op comes out near zero",
		"put the work in "+loopHeader(b)+" { ... }")
}

// onlyReported reports whether a read of b.N goes no further than an argument of
// a method that prints, or than the blank identifier.
func onlyReported(b *benchmark, read *step) bool {
	if assignment, ok := parent(b.Package, read.Node).(*ast.AssignStmt); ok && len(assignment.Lhs) == 1 && types.ExprString(assignment.Lhs[0]) == "_" {
		return true
	}
	return slices.ContainsFunc(read.Parent.Steps, func(s *step) bool {
		return s.Calls("ReportMetric", "Log", "Logf", "Error", "Errorf", "Fatal", "Fatalf") && within(read.Node, s.Node)
	})
}

// asksAboutRun reports whether a call is of the kind that decides on a skip.
func asksAboutRun(s *step) bool {
	return s.Package() == "testing" && s.Func.Name() != "AllocsPerRun" || s.Name == "os.Getenv" || s.Name == "os.LookupEnv"
}

// ownMeasure reports whether b overrides ns/op, and so needs neither the harness's
// timer nor its count.
func ownMeasure(b *benchmark) bool {
	return b.Root.Has(func(s *step) bool {
		call, ok := s.Node.(*ast.CallExpr)
		if !ok || !s.Calls("ReportMetric") || len(call.Args) != 2 {
			return false
		}
		unit := b.Package.Info.Types[call.Args[1]].Value
		return unit != nil && constant.StringVal(unit) == "ns/op"
	})
}
