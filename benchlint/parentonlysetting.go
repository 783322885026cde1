package benchlint

import (
	"fmt"
	"go/ast"

	"golang.org/x/tools/go/analysis"
)

func parentOnlySetting() rule {
	return rule{
		name:    "parent-only-setting",
		summary: "ReportAllocs or SetBytes is called only on the parent",
		detail: `A benchmark that calls b.Run is not measured, and its children inherit neither
setting. The columns are missing, and nothing says why.`,
		wrong: `
b.ReportAllocs()
b.Run("small", func(b *testing.B) {
	for b.Loop() {
		parse(input)
	}
})`,
		right: `
b.Run("small", func(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		parse(input)
	}
})`,
		harmless: true,
		check:    checkParentOnlySetting,
	}
}

func checkParentOnlySetting(b *benchmark) []fault {
	var faults []fault
	for _, setting := range [][2]string{{"ReportAllocs", "B/op and allocs/op are"}, {"SetBytes", "MB/s is"}} {
		method, column := setting[0], setting[1]
		call := b.Does(method)
		if call == nil {
			continue
		}
		if leaves := lacking(b, method); len(leaves) > 0 {
			f := fault{at: call, remedy: "call it in each sub-benchmark",
				message: fmt.Sprintf("sub-benchmarks do not inherit %s, so %s missing from their results", method, column)}
			if method == "ReportAllocs" && len(call.Guards(nil)) == 0 {
				f.fix = reportAllocsIn(leaves)
			}
			faults = append(faults, f)
		}
	}
	return faults
}

// lacking returns the leaves beneath b that surely do not call a method.
func lacking(b *benchmark, method string) []*benchmark {
	var leaves []*benchmark
	for _, child := range b.Children {
		if !child.Leaf() {
			if child.Does(method) == nil { // or else that call is the one to blame
				leaves = append(leaves, lacking(child, method)...)
			}
		} else if len(child.Measured) > 0 && !child.Escapes() && !child.Root.Has(func(s *step) bool { return s.Calls(method) }) {
			leaves = append(leaves, child)
		}
	}
	return leaves
}

func reportAllocsIn(leaves []*benchmark) []analysis.TextEdit {
	var edits []analysis.TextEdit
	done := make(map[ast.Node]bool)
	for _, leaf := range leaves {
		literal, ok := leaf.Func.(*ast.FuncLit)
		if !ok || len(literal.Body.List) == 0 {
			return nil
		}
		edit := insertBefore(leaf.Package, literal.Body.List[0], "ReportAllocs")
		if edit == nil {
			return nil
		} else if !done[literal] {
			edits, done[literal] = append(edits, edit...), true
		}
	}
	return edits
}
