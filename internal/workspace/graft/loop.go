package graft

import "go/ast"

// A loopStyle records how code counts a benchmark's iterations.
type loopStyle int

const (
	callsLoop loopStyle = 1 << iota // calls b.Loop
	readsN                          // reads b.N, if only to report a metric
	loopsOnN                        // has b.N in the head of a for statement
)

// loopStyleOf returns the style that n itself shows.
func loopStyleOf(n ast.Node) loopStyle {
	var head []ast.Node
	switch n := n.(type) {
	case *ast.SelectorExpr:
		if n.Sel.Name == "Loop" && isB(n.X) {
			return callsLoop
		}
		if n.Sel.Name == "N" && isB(n.X) {
			return readsN
		}
	case *ast.ForStmt:
		head = []ast.Node{n.Init, n.Cond}
	case *ast.RangeStmt:
		head = []ast.Node{n.X}
	}
	for _, part := range head {
		if part == nil {
			continue
		}
		for n := range ast.Preorder(part) {
			if sel, ok := n.(*ast.SelectorExpr); ok && loopStyleOf(sel) == readsN {
				return loopsOnN
			}
		}
	}
	return 0
}

// isB reports whether e looks like a *testing.B: by its type if it is a
// parameter, and otherwise by its name.
func isB(e ast.Expr) bool {
	path := rootPath(e)
	if len(path) == 1 && path[0].Obj != nil {
		if param, ok := path[0].Obj.Decl.(*ast.Field); ok {
			typ := rootPath(param.Type)
			return len(typ) > 0 && typ[len(typ)-1].Name == "B"
		}
	}
	return len(path) > 0 && (path[len(path)-1].Name == "b" || path[len(path)-1].Name == "B")
}

// loopChanged reports whether b.Loop took the place of b.N, or the reverse,
// between two versions of a benchmark.
func loopChanged(base, head set[*decl]) bool {
	var a, b loopStyle
	for d := range base {
		a |= d.loop
	}
	for d := range head {
		b |= d.loop
	}
	switch {
	case a&b&callsLoop != 0:
		return (a^b)&loopsOnN != 0 // some sub-benchmarks were converted
	case a&callsLoop != 0:
		return b&readsN != 0
	case b&callsLoop != 0:
		return a&readsN != 0
	}
	return false
}
