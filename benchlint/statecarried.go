package benchlint

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/benchmodel"
)

func stateCarried() rule {
	return rule{
		name:    "state-carried",
		summary: "one iteration changes the work of the next",
		detail: `State grows, as a slice, string or buffer that is only added to, or is used up, as a
slice that is sorted in place or a reader at its end. The result describes no real
call. b.Loop does not help, and data[:] is no copy.`,
		wrong: `
data := randomInts(1000)
for b.Loop() {
	slices.Sort(data)
}`,
		right: `
data := randomInts(1000)
work := make([]int, len(data))
for b.Loop() {
	copy(work, data)
	slices.Sort(work)
}`,
		yieldsTo: []rule{loopMisuse()},
		check:    checkStateCarried,
	}
}

func checkStateCarried(b *benchmark) []fault {
	const grows = "%s grows with every iteration and is never emptied, so ns/op and B/op depend on how long the benchmark runs"
	for _, loop := range b.Measured {
		if b.Fills(loop) && len(b.Measured) > 1 || b.Wiped(loop) || ownMeasure(b) {
			continue
		}
		for s := range loop.Inside() {
			if s.Timer == benchmodel.Stopped {
				continue
			}
			switch {
			case s.Kind == benchmodel.Write && onlyGrows(b, s, loop):
				return one(ownCall(s), fmt.Sprintf(grows, s.Cell.Name), "empty it in each iteration, or reserve room for b.N items before the timer starts")
			case s.Kind == benchmodel.Store && appendsToElement(b, s, loop):
				return one(ownCall(s), fmt.Sprintf(grows, "an element"), "empty it in each iteration")
			case s.Kind == benchmodel.Write && onlyShrinks(s, loop):
				return one(ownCall(s), s.Cell.Name+" is used up and never restored, so later iterations time an empty input", "start each iteration from the whole input")
			case s.Kind == benchmodel.Grow && isBuffer(s.Value) && !s.Value.Object.Size.DependsOnN() && neverRestored(b, s, s.Value.Object, loop):
				return one(ownCall(s), fmt.Sprintf(grows, "the buffer"), "call Reset on it in each iteration")
			case s.Kind == benchmodel.Drain && isFinite(b, s.Value, loop) && neverRestored(b, s, s.Value.Object, loop):
				return one(ownCall(s), "the reader is used up and never rewound, so later iterations time reading at its end", "call Reset or Seek on it in each iteration, or make a new one")
			case resorted(b, s, loop):
				return one(ownCall(s), "the slice is sorted in place and never restored, so later iterations time sorting what is already sorted", "sort a copy, made with copy or slices.Clone in each iteration")
			}
		}
	}
	return nil
}

// onlyGrows reports whether a write adds to a slice or string that every turn of the
// loop leaves longer.
func onlyGrows(b *benchmark, write, loop *step) bool {
	gain, ok := loop.Loop.Gains[write.Cell]
	if !ok || !write.Value.Sequence() || gain.Is(0) || !gain.NotNegative() || write.Value.Object != nil && write.Value.Object.Size.DependsOnN() {
		return false
	}
	if !gain.Positive() && (!write.Own || slices.ContainsFunc(write.Guards(loop), func(arm *step) bool { return rare(b, arm) })) {
		return false
	}
	// An inner loop may fill it only up to some length.
	for inner := write.Under(benchmodel.Repeat); inner != loop; inner = inner.Under(benchmodel.Repeat) {
		if !gain.Positive() && (!inner.Loop.Span.NotNegative() || len(inner.Loop.Limits) > 0) {
			return false
		}
	}
	// Another goroutine, or a second measured loop, may be taking from it.
	return !b.Root.Has(func(s *step) bool {
		return s.Kind == benchmodel.Write && s.Cell == write.Cell && !loop.Holds(s) && (s.Under(benchmodel.Go, benchmodel.Callback) != nil || b.InMeasured(s) != nil)
	})
}

// appendsToElement reports whether a store is "m[k] = append(m[k], ...)", for keys that
// recur, and is all that the loop does to m.
func appendsToElement(b *benchmark, store, loop *step) bool {
	assignment, ok := store.Node.(*ast.AssignStmt)
	if !ok || len(store.Args) == 0 || store.Args[0].Num.GrowsWithTurn(loop) || b.SizedByN() {
		return false
	}
	call, ok := assignment.Rhs[0].(*ast.CallExpr)
	return ok && types.ExprString(call.Fun) == "append" && types.ExprString(call.Args[0]) == types.ExprString(assignment.Lhs[0]) && neverRestored(b, store, store.Value.Object, loop)
}

// rare reports whether a condition looks like one that bounds what is kept, samples
// it, or picks out failures.
func rare(b *benchmark, arm *step) bool {
	return contains(arm.Node, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.BinaryExpr:
			return n.Op == token.NEQ || (n.Op == token.REM || n.Op == token.AND) && arm.Value.Num.DependsOnTurn(b.InMeasured(arm))
		case *ast.UnaryExpr:
			return n.Op == token.NOT
		case *ast.Ident:
			return n.Name == "len" || n.Name == "cap"
		}
		return false
	}) || arm.Value.Num.Gap().GrowsWithTurn(b.InMeasured(arm))
}

// onlyShrinks reports whether all that the loop does to a slice or string of fixed
// length is to cut from it, as in "rest = rest[n:]".
func onlyShrinks(write, loop *step) bool {
	cuts := func(s *step) bool {
		assignment, ok := s.Node.(*ast.AssignStmt)
		if !ok || len(assignment.Lhs) != len(assignment.Rhs) {
			return false
		}
		return slices.ContainsFunc(assignment.Rhs, func(e ast.Expr) bool {
			cut, ok := e.(*ast.SliceExpr)
			return ok && slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool { return types.ExprString(target) == types.ExprString(cut.X) }) &&
				(cut.High == nil && cut.Low != nil || cut.High != nil && strings.HasPrefix(types.ExprString(cut.High), "len("+types.ExprString(cut.X)+") - "))
		})
	}
	start, fixed := loop.Loop.Starts[write.Cell].Const()
	return write.Value.Sequence() && fixed && start > 0 && cuts(write) && !loop.Has(func(s *step) bool {
		return s.Kind == benchmodel.Write && s.Cell == write.Cell && !cuts(s) || s.Kind == benchmodel.Touch && s.Value.Object.May(write.Cell.Owner)
	})
}

func isBuffer(v benchmodel.Value) bool {
	return slices.Contains([]string{"bytes.Buffer", "strings.Builder"}, benchmodel.TypeName(v.Type))
}

// isFinite reports whether v is a reader with an end that has nothing to do with b.N.
func isFinite(b *benchmark, v benchmodel.Value, loop *step) bool {
	if !inMemory(v) && !(v.Object.Origin == "os.Open" && loop.Has(func(s *step) bool { return s.Name == "io.ReadAll" || s.Name == "(*bufio.Scanner).Scan" })) {
		return false
	}
	return !b.Root.Has(func(s *step) bool {
		return s.Kind == benchmodel.ReadN && s.Order < loop.Order && !within(s.Node, loop.Node) && !v.Object.Size.Positive()
	}) && !v.Object.Size.DependsOnN()
}

// neverRestored reports whether o is older than the loop, is used by s on every turn,
// and has nothing else done to it there or in the background.
func neverRestored(b *benchmark, s *step, o *benchmodel.Object, loop *step) bool {
	if o == nil || o.Born >= loop.Order || slices.ContainsFunc(s.Guards(loop), func(arm *step) bool { return arm.Holds(s) }) {
		return false
	}
	return !b.Root.Has(func(other *step) bool {
		changes := other.Is(benchmodel.Touch, benchmodel.Store, benchmodel.Grow, benchmodel.Drain, benchmodel.Sort)
		again := other.Kind == s.Kind && s.Is(benchmodel.Grow, benchmodel.Drain)
		return changes && !again && other != s && !s.Holds(other) && other.Value.Object.May(o) &&
			(loop.Holds(other) || other.Under(benchmodel.Go, benchmodel.Callback) != nil)
	})
}

func isSort(s *step) bool { return s.Kind == benchmodel.Sort }

// sortsByHand reports whether a call that was followed is of a sorting routine.
func sortsByHand(s *step) bool {
	return s.Func != nil && strings.Contains(strings.ToLower(s.Func.Name()), "sort") && !strings.Contains(strings.ToLower(s.Func.Name()), "sorted") &&
		!s.Has(isSort) && s.Has(func(s *step) bool { return s.Kind == benchmodel.Store && s.Name == "" })
}

// resorted reports whether s sorts a slice that an earlier turn has left sorted.
func resorted(b *benchmark, s, loop *step) bool {
	var sorted []benchmodel.Value
	switch {
	case isSort(s):
		// The code under test may sort a few arguments on its way to other work.
		if n, known := s.Value.Num.Const(); known && n <= 2 || !s.Own && ownCall(s).Has(func(other *step) bool { return other.Kind == benchmodel.Call && !other.Followed && !standard(other) }) {
			return false
		}
		sorted = append(sorted, s.Value)
	case s.Kind == benchmodel.Call && s.Followed && sortsByHand(s):
		// With two slices, one may be scratch space, or the source of a copy.
		sorted = slices.DeleteFunc(slices.Clone(s.Args), func(v benchmodel.Value) bool { return !v.Sequence() })
		if len(sorted) != 1 || !s.Has(func(store *step) bool {
			return store.Kind == benchmodel.Store && store.Value.Object.May(sorted[0].Object)
		}) {
			return false
		}
	case s.Kind == benchmodel.Call && !s.Followed && s.Func != nil && !standard(s) && strings.Contains(strings.ToLower(s.Func.Name()), "sort"):
		for _, i := range b.Package.Of(s.Func).Sorts {
			sorted = append(sorted, s.Args[min(i, len(s.Args)-1)])
		}
	}
	if len(sorted) != 1 || sorted[0].Object == nil || named(b, "presorted", "alreadysorted", "already_sorted", "already sorted") || strings.EqualFold(b.Name, "sorted") || strings.HasSuffix(b.Decl.Name.Name, "Sorted") {
		return false
	}
	o := sorted[0].Object
	// Sorting what was sorted beforehand is meant.
	if b.Root.Has(func(earlier *step) bool {
		return isSort(earlier) && earlier.Order < loop.Order && earlier.Value.Object.May(o)
	}) {
		return false
	}
	if pool := o.Within; pool != nil && pool.Object.Born < loop.Order {
		_, few := pool.Num.Const()
		return few && neverRestored(b, s, pool.Object, loop) && !loop.Has(func(other *step) bool {
			changes := other.Kind == benchmodel.Touch || other.Kind == benchmodel.Store
			return changes && other.Value.Object != nil && other.Value.Object.Within != nil && other.Value.Object.Within.Object == pool.Object && !s.Holds(other)
		})
	}
	// A window that moves along the slice is new each time.
	return !b.Root.Has(func(s *step) bool {
		return s.Kind == benchmodel.Bulk && s.Value.Object == o && s.Value.Num.DependsOnN()
	}) && neverRestored(b, s, o, loop)
}
