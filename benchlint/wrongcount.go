package benchlint

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/benchmodel"
)

func wrongCount() rule {
	return rule{
		name:    "wrong-count",
		summary: "the loop does not do b.N operations",
		detail: `The time is divided by b.N, whatever the loop did: a fraction of b.N, the lesser of b.N
and a length, every other index, or what came before a silent break or return.`,
		wrong: `
for i := 0; i < b.N && i < len(inputs); i++ {
	parse(inputs[i])
}`,
		right: `
for i := range b.N {
	parse(inputs[i%len(inputs)])
}`,
		yieldsTo: []rule{outerB(), nInParallel(), loopMisuse(), nAssigned(), nAsSize()},
		check:    checkWrongCount,
	}
}

func checkWrongCount(b *benchmark) []fault {
	const remedy = "do exactly b.N operations, cycling through the inputs with i%len(inputs)"
	for _, loop := range b.Measured {
		if !b.Leaf() || !loop.Own || b.Wiped(loop) || ownMeasure(b) {
			continue
		}
		if jump := loop.Find(func(s *step) bool { return leaves(s, loop) && silent(b, s, loop) }); jump != nil {
			harm := "so fewer operations are done than the time is divided by"
			if loop.Loop.Style != benchmodel.ByN {
				harm = "which fails the benchmark without saying why"
			}
			return one(jump, "the loop can end early here without reporting a failure, "+harm, "call b.Fatal if this is a failure; otherwise start over, and let the loop run to its end")
		}
		if i := slices.IndexFunc(loop.Loop.Limits, func(e ast.Expr) bool { return limitsCount(b, e, loop) }); i >= 0 {
			return one(loop, fmt.Sprintf("the loop also ends when %s is false, so fewer operations can be done than the time is divided by", types.ExprString(loop.Loop.Limits[i])), remedy)
		}
		if count := miscount(b, loop); count != "" {
			return one(loop, fmt.Sprintf("the loop does %s, yet the time is divided by b.N, so ns/op is not that of one operation", count), remedy)
		}
	}
	return nil
}

// leaves reports whether s is a jump out of loop.
func leaves(s, loop *step) bool {
	return s.Kind == benchmodel.Break && s.Target == loop || s.Target != nil && s.Target.Holds(loop)
}

// silent reports whether a jump out of the measured loop is neither the way in which
// it counts nor a failure that someone is told of.
func silent(b *benchmark, jump, loop *step) bool {
	if jump.ReturnsError() || jump.Timer == 0 {
		return false
	}
	for _, arm := range jump.Guards(loop) {
		if _, selects := arm.Parent.Node.(*ast.SelectStmt); selects && loop.Under(benchmodel.Go) != nil || arm.Holds(jump) && arm.Has(tellsOfFailure) {
			return false
		}
		if gap := arm.Value.Num.Gap(); arm.Value.Num.DependsOnN() && (!loop.Loop.Count.IsN() || !gap.DependsOnTurn(loop)) {
			return false
		}
		if counts := func(s *step) bool { return s.Calls("Loop", "Next", "Failed") && within(s.Node, arm.Node) }; loop.Has(counts) || arm.Holds(jump) && checkedLater(b, arm, loop) {
			return false
		}
	}
	// A helper that reports the failure and returns false, as assert.NoError does.
	if loop.Has(func(s *step) bool {
		return s.Kind == benchmodel.Call && s.End < jump.Order && s.Value.Type == types.Typ[types.Bool] && s.Has((*step).Fails)
	}) {
		return false
	}
	// Goroutines that work together may each stop when another has.
	return loop.Under(benchmodel.Go) == nil || len(b.Measured) == 1 && loop.Times(nil).Is(1)
}

func tellsOfFailure(s *step) bool {
	return s.Fails() || s.Kind == benchmodel.Send
}

// checkedLater reports whether a variable that an arm tests or sets is looked at after
// the loop, on the way to a failure.
func checkedLater(b *benchmark, arm *step, loop *step) bool {
	noted := variablesIn(b, arm.Node)
	for _, s := range arm.All(func(s *step) bool { return s.Own && s.Is(benchmodel.Write, benchmodel.Store, benchmodel.Call) }) {
		noted = append(noted, variablesIn(b, s.Node)...)
	}
	return failsOn(b, loop, slices.DeleteFunc(noted, func(v types.Object) bool { return benchmodel.TypeName(v.Type()) == "testing.B" }))
}

// variablesIn returns the variables and fields that node uses.
func variablesIn(b *benchmark, node ast.Node) (variables []types.Object) {
	for inner := range ast.Preorder(node) {
		id, _ := inner.(*ast.Ident)
		if v, ok := b.Package.Info.Uses[id].(*types.Var); ok {
			variables = append(variables, v)
		}
	}
	return variables
}

// failsOn reports whether the benchmark, after some step, may fail on a condition or in a
// call that names one of these variables, or returns it as an error.
func failsOn(b *benchmark, earlier *step, variables []types.Object) bool {
	return b.Root.Has(func(s *step) bool {
		checks := s.ReturnsError() || s.Is(benchmodel.Arm, benchmodel.Call) && s.Has((*step).Fails)
		return checks && s.Own && s.Order > earlier.End && contains(s.Node, func(node ast.Node) bool {
			id, ok := node.(*ast.Ident)
			return ok && b.Package.Info.Uses[id] != nil && slices.Contains(variables, b.Package.Info.Uses[id])
		})
	})
}

// limitsCount reports whether a further condition of a loop can cut it short in silence.
func limitsCount(b *benchmark, condition ast.Expr, loop *step) bool {
	if len(checkResultDiscarded(b)) > 0 && loop.Loop.Style == benchmodel.ByLoop {
		return false // the condition has undone the protection of b.Loop, which that rule says
	}
	counts := func(s *step) bool {
		return (s.Calls("Loop", "Next", "Failed") || s.Kind == benchmodel.ReadN) && within(s.Node, condition)
	}
	return !loop.Has(counts) && !failsOn(b, loop, variablesIn(b, condition))
}

// miscount says how many operations a loop does, if that is surely not b.N.
func miscount(b *benchmark, loop *step) string {
	// Several loops, or several goroutines, may share the count between them.
	shared := len(b.Measured) > 1 || !loop.Times(nil).Is(1)
	count, stride := loop.Loop.Count, loop.Loop.Stride
	if loop.Loop.Style != benchmodel.ByN || count.IsN() {
		return ""
	}
	if statement, ok := loop.Node.(*ast.ForStmt); ok && !stride.Positive() && !shared {
		if post, ok := statement.Post.(*ast.AssignStmt); ok && (post.Tok == token.MUL_ASSIGN || post.Tok == token.SHL_ASSIGN) {
			return "only a few operations, since its index is multiplied"
		}
	}
	if times, plus, ok := count.InN(); ok {
		switch {
		case times > 1 && b.Does("ReportMetric", "SetBytes") == nil:
			return fmt.Sprintf("%.3g times b.N operations", times)
		case times > 0 && times < 1 && !shared && !batches(loop, math.Round(1/times)):
			return fmt.Sprintf("b.N/%.6g operations", 1/times)
		case times == 1 && !shared && !madeUpFor(b, loop, plus):
			return fmt.Sprintf("b.N%+.0f operations", plus)
		}
		return ""
	}
	op, parts := count.Parts()
	switch op {
	case benchmodel.Least, benchmodel.Most, benchmodel.Either:
		// A floor of one changes nothing.
		parts = slices.DeleteFunc(parts, func(n benchmodel.Num) bool { c, ok := n.Const(); return ok && c <= 1 && op != benchmodel.Least })
		if len(parts) == 1 {
			if times, _, ok := parts[0].InN(); ok && times < 1 && !shared && !batches(loop, math.Round(1/times)) {
				return fmt.Sprintf("b.N/%.6g operations", 1/times)
			}
		} else if !shared && slices.ContainsFunc(parts, benchmodel.Num.IsN) && slices.ContainsFunc(parts, func(n benchmodel.Num) bool { return !n.DependsOnN() }) {
			return "b.N operations only within a limit"
		}
	case benchmodel.Product:
		if slices.ContainsFunc(parts, benchmodel.Num.IsN) && b.Does("ReportMetric", "SetBytes") == nil {
			return "a multiple of b.N operations"
		}
	case benchmodel.Quotient:
		if op, steps := stride.Parts(); op == benchmodel.Either && !slices.ContainsFunc(steps, func(n benchmodel.Num) bool { c, ok := n.Const(); return !ok || c < 1 }) {
			return "fewer than b.N operations, since its index skips"
		}
		if parts[0].IsN() && !shared && !batches(loop, 0) {
			return "a fraction of b.N operations"
		}
	}
	return ""
}

// batches reports whether one turn of a loop may do size operations; 0 is any number.
func batches(loop *step, size float64) bool {
	isSize := func(n benchmodel.Num) bool {
		return size > 0 && n.Is(size) || size == 0 && (n.Equal(loop.Loop.Stride) || isDivisor(n, loop)) || isClipped(n)
	}
	repeats := make(map[string]float64)
	for s := range loop.Inside() {
		if !s.Own || inHeader(s, loop) {
			continue
		}
		switch s.Kind {
		case benchmodel.Repeat:
			if _, known := s.Loop.Count.Const(); isSize(s.Loop.Count) || !known && (s.Harness || loop.Harness == s.Harness) {
				return true
			}
		case benchmodel.Store, benchmodel.Send, benchmodel.Touch, benchmodel.Bulk:
			if s.Value.Sequence() && isSize(s.Value.Num) || s.Kind == benchmodel.Bulk && (isSize(s.Value.Num) || s.Value.Num.Is(size-1)) {
				return true
			}
		case benchmodel.Call:
			if s.Package() != "runtime" {
				repeats[called(s)]++
			}
			if n := repeats[called(s)]; n == size || size == 0 && n > 1 || slices.ContainsFunc(s.Args, func(v benchmodel.Value) bool { return isSize(v.Num) }) {
				return true
			}
		}
	}
	return unrolled(loop, size, len(repeats) > 0)
}

// unrolled reports whether the body of a loop is one operation after another, size of
// them. Without calls to go by, any statement may be one.
func unrolled(loop *step, size float64, hasCalls bool) bool {
	var body []ast.Stmt
	switch n := loop.Node.(type) {
	case *ast.ForStmt:
		body = n.Body.List
	case *ast.RangeStmt:
		body = n.Body.List
	}
	operations := 0.0
	for _, statement := range body {
		_, isCall := statement.(*ast.ExprStmt)
		if _, counts := statement.(*ast.IncDecStmt); isCall || !hasCalls && !counts {
			operations++
		}
	}
	return size > 0 && (operations == size || !hasCalls && operations > size)
}

func isDivisor(n benchmodel.Num, loop *step) bool {
	_, parts := loop.Loop.Count.Parts()
	return len(parts) == 2 && n.Equal(parts[1])
}

// isClipped reports whether n is a size that is cut to what remains of b.N.
func isClipped(n benchmodel.Num) bool {
	return n.DependsOnN() && !n.GrowsWithN()
}

// madeUpFor reports whether a loop that is short of b.N by a constant has its
// operation done outside it too, with the timer running.
func madeUpFor(b *benchmark, loop *step, plus float64) bool {
	if plus > 0 {
		return loop.Has(func(s *step) bool { return s.Calls("ResetTimer", "StartTimer") })
	}
	return slices.ContainsFunc(operations(loop), func(op *step) bool {
		return b.Root.Has(func(s *step) bool {
			return s.Kind == benchmodel.Call && s.Func == op.Func && s.Own && !loop.Holds(s) && !b.Wiped(s)
		})
	})
}
