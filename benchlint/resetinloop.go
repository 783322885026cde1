package benchlint

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/tare/tare/internal/analysis/benchmodel"
)

func resetInLoop() rule {
	return rule{
		name:    "reset-in-loop",
		summary: "ResetTimer runs inside the measured loop",
		detail: `Only the time since the last reset is kept, yet it is divided by all of b.N. The
result is far too small, and the harness raises b.N until the run takes very long.`,
		wrong: `
for range b.N {
	data := randomInts(1000)
	b.ResetTimer()
	slices.Sort(data)
}`,
		right: `
for range b.N {
	b.StopTimer()
	data := randomInts(1000)
	b.StartTimer()
	slices.Sort(data)
}`,
		check: checkResetInLoop,
	}
}

func checkResetInLoop(b *benchmark) []fault {
	const remedy = "reset once before the loop, and put StopTimer and StartTimer around preparation within it"
	for s := range b.Root.Inside() {
		if s.Bench != b || !s.Calls("ResetTimer") || !b.Leaf() {
			continue
		}
		if loop := b.InMeasured(s); loop != nil && !onceOnly(s, loop) {
			return one(s, "ResetTimer throws away the time of all earlier iterations, yet what is left is divided by all of b.N, so ns/op is far too small", remedy)
		}
	}
	return nil
}

// onceOnly reports whether s may run on just one turn of a loop, such as the one
// that ends a warm-up: it is guarded by a flag, or by the index being some value.
func onceOnly(s, loop *step) bool {
	return slices.ContainsFunc(s.Guards(loop), func(arm *step) bool {
		condition, _ := arm.Node.(ast.Expr)
		if not, ok := ast.Unparen(condition).(*ast.UnaryExpr); ok {
			condition = not.X
		}
		switch e := ast.Unparen(condition).(type) {
		case *ast.Ident:
			return arm.Parent.Has(func(w *step) bool { return w.Kind == benchmodel.Write && w.Cell.Name == e.Name })
		case *ast.BinaryExpr:
			gap := arm.Value.Num.Gap()
			return (e.Op == token.EQL || e.Op == token.LSS || e.Op == token.LEQ) && (gap.GrowsWithTurn(loop) || e.Op == token.EQL && gap.Negated().GrowsWithTurn(loop))
		}
		return false
	})
}
