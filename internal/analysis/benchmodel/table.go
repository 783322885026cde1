package benchmodel

import (
	"go/ast"
	"go/types"
	"slices"
)

// unroll reads a loop that starts sub-benchmarks turn by turn, so that each has its own
// name, size and function. It reports whether the loop is one. Turn returns the body of
// the ith turn, or nil after the last.
func (in *interpreter) unroll(node ast.Stmt, label string, turn func(i int) func()) bool {
	read := func(most int) {
		f := in.frame
		in.nest(&Step{Kind: Block, Node: node}, func() {
			for i := 0; i < most && !in.dead && (i == 0 || in.spent < tableFuel); i++ {
				body := turn(i)
				if body == nil {
					return
				}
				// A break is taken for a continue: at worst, more turns are read.
				e := in.newExit(&Step{Kind: Block})
				e.label, e.loops = label, true
				f.exits = append(f.exits, e)
				in.nest(e.step, body)
				f.exits = f.exits[:len(f.exits)-1]
				in.meet(e, slices.Concat(e.breaks, e.continues))
			}
		})
	}
	if in.scouting || !in.frame.harness || !in.scout(func() { read(1) }).Has(func(s *Step) bool { return s.Calls("Run") }) {
		return false
	}
	read(maxUnrolled)
	return true
}

// tabled unrolls a loop over a literal slice or map.
func (in *interpreter) tabled(s *ast.RangeStmt, label string, over Value, body func(key, value Value)) bool {
	if over.Object == nil || over.Object.find("[]") != nil {
		return false
	}
	rows, length := over.Object.entries, over.Num
	if is[*types.Map](over.Type) {
		length = over.Object.Size
	}
	if n, _ := length.Const(); len(rows) == 0 || len(rows) != min(int(n), maxEntries) {
		return false
	}
	return in.unroll(s, label, func(i int) func() {
		if i == len(rows) {
			return nil
		}
		return func() { body(rows[i].key, rows[i].value) }
	})
}

// counted unrolls a loop such as "for size := 16; size < 1<<20; size *= 4".
func (in *interpreter) counted(s *ast.ForStmt, label string) bool {
	if _, compares := s.Cond.(*ast.BinaryExpr); !compares || s.Post == nil {
		return false
	}
	return in.unroll(s, label, func(i int) func() {
		if i > 0 {
			in.stmt(s.Post)
		}
		if !in.use(s.Cond).Num.Is(1) {
			return nil
		}
		return func() { in.stmt(s.Body) }
	})
}
