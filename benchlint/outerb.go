package benchlint

import (
	"fmt"
	"go/ast"

	"golang.org/x/tools/go/analysis"

	"github.com/tare/tare/internal/analysis/benchmodel"
)

func outerB() rule {
	return rule{
		name:    "outer-b",
		summary: "a sub-benchmark uses its parent's B",
		detail: `The parent's b.N is 1, its timer and settings are not the child's, and its Fatal
ends the wrong benchmark. Naming the parameter b hides the outer one for good.`,
		wrong: `
b.Run("small", func(sub *testing.B) {
	for range b.N {
		parse(input)
	}
})`,
		right: `
b.Run("small", func(b *testing.B) {
	for range b.N {
		parse(input)
	}
})`,
		check: checkOuterB,
	}
}

func checkOuterB(b *benchmark) []fault {
	const noCount = "whose iteration count is not the sub-benchmark's, so ns/op comes out near zero"
	var first *step
	var harm string
	for s := range b.Root.Inside() {
		if s.Bench == nil || s.Bench == b || s.Kind == benchmodel.Escape && s.Name != "" || s.Under(benchmodel.Cleanup) != nil {
			continue
		}
		// The worst use is the one to name.
		switch {
		case s.Kind == benchmodel.ReadN || s.Calls("Loop", "RunParallel"):
			return []fault{outerFault(b, s, noCount)}
		case first != nil:
		case s.Calls("ResetTimer", "StopTimer", "StartTimer", "Elapsed"):
			first, harm = s, "whose timer is not the one that is reported, so the call has no effect on ns/op"
		case s.Calls("ReportAllocs", "SetBytes", "ReportMetric", "SetParallelism"):
			first, harm = s, "which is not reported, so the setting is lost"
		case s.Calls("Run"):
			first, harm = s, "so the new benchmark is not its child, and the run can deadlock"
		case s.Fails() || s.Calls("Fatal", "Fatalf", "FailNow", "Skip", "Skipf", "SkipNow"):
			first, harm = s, "so a failure or a skip acts on the wrong benchmark"
		}
	}
	for _, loop := range b.Measured {
		// The parent read its b.N, and the child counts by that.
		if span := loop.Loop.Span; span.DependsOnN() && !span.DependsOnNOf(b) && len(b.Measured) == 1 && !b.Root.Has(func(s *step) bool { return s.Kind == benchmodel.ReadN }) {
			return []fault{outerFault(b, loop, noCount)}
		}
	}
	if first == nil {
		return nil
	}
	return []fault{outerFault(b, first, harm)}
}

func outerFault(b *benchmark, s *step, harm string) fault {
	return fault{
		at:      s,
		message: fmt.Sprintf("the sub-benchmark uses its parent's B, %s", harm),
		remedy:  "use the B that b.Run passes, and name it b so that it hides the outer one",
		fix:     useInnerB(b, s),
	}
}

// useInnerB returns the edits that give the parameter of a sub-benchmark's literal
// the name of the outer B that it uses.
func useInnerB(b *benchmark, use *step) []analysis.TextEdit {
	p := b.Package
	literal, ok := b.Func.(*ast.FuncLit)
	if !ok || !within(use.Node, literal) || b.Parent == nil {
		return nil
	}
	name, field := nameOfB(p, b.Run.Node), literal.Type.Params.List[0]
	if name == "" || function(p, b.Run.Node) != function(p, parent(p, literal)) {
		return nil
	}
	outer := lookUp(p, name, b.Run.Node)
	var edits []analysis.TextEdit
	if len(field.Names) == 0 {
		edits = append(edits, replace(field.Pos(), field.Pos(), name+" "))
	}
	uses := false
	for node := range ast.Preorder(literal) {
		id, ok := node.(*ast.Ident)
		switch {
		case !ok:
		case len(field.Names) > 0 && (id == field.Names[0] || p.Info.Uses[id] != nil && p.Info.Uses[id].Pos() == field.Names[0].Pos()):
			edits = append(edits, replace(id.Pos(), id.End(), name))
		case id.Name == name && p.Info.Defs[id] != nil:
			return nil // the name is taken for something else
		case p.Info.Uses[id] == outer:
			// What outlives the sub-benchmark is the parent's on purpose.
			if selector, ok := parent(p, id).(*ast.SelectorExpr); ok && (selector.Sel.Name == "Cleanup" || selector.Sel.Name == "TempDir" || selector.Sel.Name == "Context") {
				return nil
			}
			uses = uses || within(id, use.Node)
		}
	}
	if !uses {
		return nil
	}
	return edits
}
