package benchlint

import (
	"go/ast"
	"go/constant"
	"slices"

	"github.com/tare/tare/internal/benchmodel"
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
		case s.Kind == benchmodel.Abort && len(s.Guards(nil)) == 0 && s.Under(benchmodel.Repeat, benchmodel.Go, benchmodel.Callback) == nil:
			return nil
		}
		works = works || s.Kind == benchmodel.Repeat || s.Kind == benchmodel.Write || s.Kind == benchmodel.Call && s.Parent != b.Root
	}
	if !works {
		return nil
	}
	return one(b.Root.Steps[0], "the work does not depend on b.N, so a fixed time is divided by an ever larger count and ns/op comes out near zero",
		"put the work in "+loopHeader(b)+" { ... }")
}

// onlyReported reports whether a read of b.N goes no further than an argument of
// a method that prints.
func onlyReported(b *benchmark, read *step) bool {
	return slices.ContainsFunc(read.Parent.Steps, func(s *step) bool {
		return s.Calls("ReportMetric", "Log", "Logf") && within(read.Node, s.Node)
	})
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
