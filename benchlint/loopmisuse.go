package benchlint

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/tare/tare/internal/analysis/benchmodel"
)

func loopMisuse() rule {
	return rule{
		name:    "loop-misuse",
		summary: "b.Loop is entered twice, or mixed with b.N",
		detail: `One B has one b.Loop loop, and a second fails the benchmark. b.N is 1 before that loop
and 0 within it, so there it silently gives one input where many were meant, an
inner loop that never runs, or a metric of +Inf. It holds the count afterwards.`,
		wrong: `
for _, text := range []string{"1", "12345"} {
	for b.Loop() {
		parse(text)
	}
}`,
		right: `
for _, text := range []string{"1", "12345"} {
	b.Run(text, func(b *testing.B) {
		for b.Loop() {
			parse(text)
		}
	})
}`,
		yieldsTo: []rule{outerB()},
		check:    checkLoopMisuse,
	}
}

func checkLoopMisuse(b *benchmark) []fault {
	loops := b.Loops()
	if len(loops) == 0 {
		return nil
	}
	first := loops[0]
	const fresh, entered uint8 = 1, 2
	var again *step
	benchmodel.Flow(b, fresh, func(s *step, state uint8) uint8 {
		if !slices.Contains(loops, s) {
			return state
		}
		if state&entered != 0 && again == nil && !mayExclude(first, s) {
			again = s
		}
		return entered
	})
	if again == nil && first.Under(benchmodel.Parallel) != nil {
		return one(first, "every goroutine of RunParallel enters the one b.Loop loop, so they race on its count and its timer", "use for pb.Next() { ... }")
	}
	if again == nil && first.Under(benchmodel.Go) != nil && first.Under(benchmodel.Go).Under(benchmodel.Repeat) != nil && !first.Times(nil).Is(1) {
		return one(first, "several goroutines enter the one b.Loop loop, so they race on its count and its timer", "use b.RunParallel")
	}
	if again != nil {
		return one(again, "this B enters a b.Loop loop more than once, which fails the benchmark or leaves the other loop with no count", "give each loop a sub-benchmark of its own")
	}
	for _, loop := range loops {
		for read := range b.Root.Inside() {
			switch {
			case read.Kind != benchmodel.ReadN || read.Bench != b || read.Under(benchmodel.Cleanup, benchmodel.Callback) != nil:
			case loop.Holds(read):
				return one(read, "b.N is 0 inside a b.Loop loop, so what is reckoned from it is empty or infinite", "keep a counter of your own, and read b.N only after the loop")
			case loop.After(read) && !mayExclude(read, loop):
				return one(read, "b.N is 1 before a b.Loop loop, so what is sized by it has one item, however many iterations follow", "use a fixed size, and read b.N only after the loop")
			}
		}
	}
	return nil
}

// mayExclude reports whether two steps, or two runs of one, each depend on a condition
// of their own, which may well not both hold.
func mayExclude(first, second *step) bool {
	if first == second {
		loop := first.Under(benchmodel.Repeat)
		return loop != nil && slices.ContainsFunc(first.Guards(loop), func(arm *step) bool { return arm.Holds(first) })
	}
	apart := func(s, other *step) *step {
		return s.Nearest(func(arm *step) bool { return arm.Kind == benchmodel.Arm && !arm.Holds(other) })
	}
	a, b := apart(first, second), apart(second, first)
	if a == nil || b == nil {
		return false
	}
	x, xIsIf := a.Node.(ast.Expr)
	y, yIsIf := b.Node.(ast.Expr)
	return !xIsIf || !yIsIf || types.ExprString(x) != types.ExprString(y) || slices.Index(a.Parent.Steps, a) != slices.Index(b.Parent.Steps, b)
}
