package benchlint

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/tare/tare/internal/analysis/benchmodel"
)

func nAsSize() rule {
	return rule{
		name:    "n-as-size",
		summary: "b.N or the loop index sets the size of the work",
		detail: `The harness chooses b.N to fill -benchtime. If that decides how much one operation
does, then ns/op depends on -benchtime and on the speed of the machine, and
faster code is given a larger problem.`,
		wrong: `
data := randomInts(b.N)
b.ResetTimer()
slices.Sort(data)`,
		right: `
data := randomInts(1000)
for b.Loop() {
	slices.Sort(slices.Clone(data))
}`,
		yieldsTo: []rule{outerB(), nInParallel(), loopMisuse(), nAssigned()},
		check:    checkNAsSize,
	}
}

func checkNAsSize(b *benchmark) []fault {
	const remedy = "use fixed sizes, with a sub-benchmark for each"
	if !b.Leaf() {
		return nil
	}
	for _, loop := range b.Measured {
		for s := range loop.Inside() {
			if s.Timer == benchmodel.Stopped {
				continue
			}
			for _, size := range sizesOf(b, s) {
				if by := growsWith(size, s, loop); by != "" && !seldom(s, loop) {
					// What has grown to that size is the cause.
					if size.GrowsWithTurn(loop) && len(checkStateCarried(b)) > 0 {
						return nil
					}
					return one(ownCall(s), fmt.Sprintf("%s sets how much work one operation does, so ns/op depends on -benchtime and on the speed of the machine", by), remedy)
				}
			}
		}
	}
	if s := oneGreatOperation(b); s != nil {
		return one(ownCall(s), "b.N is the size of one operation, not a count of equal ones, so ns/op depends on -benchtime and on the speed of the machine", remedy)
	}
	return nil
}

// seldom reports whether s runs only on some turns of the loop, as when inputs
// are refilled, or only to report a failure.
func seldom(s, loop *step) bool {
	return slices.ContainsFunc(s.Guards(loop), func(arm *step) bool {
		return arm.Own && (arm.Value.Num.DependsOnTurn(loop) || arm.Holds(s) && arm.Has((*step).Fails))
	})
}

// growsWith names what makes the size of the work of s grow without bound.
func growsWith(size benchmodel.Num, s, loop *step) string {
	if size.GrowsWithTurn(loop) {
		return "the loop index"
	}
	// A loop that takes b.N in batches of any size may well do b.N operations.
	exact := loop.Loop.Count.IsN() || loop.Loop.Style != benchmodel.ByN
	// What is left of b.N inputs is as much work only to a loop that goes through it all.
	if exact && size.GrowsWithN() && (!size.DependsOnTurn(loop) || s.Kind == benchmodel.Repeat && !s.Has(func(j *step) bool { return leaves(j, s) })) {
		return "b.N"
	}
	return ""
}

// sizesOf returns the numbers that the work of a step is in proportion to.
func sizesOf(b *benchmark, s *step) []benchmodel.Num {
	switch s.Kind {
	case benchmodel.Bulk:
		return []benchmodel.Num{s.Value.Num}
	case benchmodel.Repeat:
		if len(s.Loop.Limits) == 0 && s.Loop.Stride.Positive() {
			return []benchmodel.Num{s.Loop.Span}
		}
	case benchmodel.Call:
		var sizes []benchmodel.Num
		for i, v := range s.Args {
			if v.Sequence() && readsWhole(s) || !v.Sequence() && isSize(b, s, i) {
				sizes = append(sizes, v.Num)
			}
		}
		return sizes
	}
	return nil
}

// readsWhole reports whether a call is likely to go through the whole of a slice
// or string that it is given. Of one that was followed, its steps tell.
func readsWhole(s *step) bool {
	if s.Func == nil || s.Followed {
		return s.Followed && sortsByHand(s)
	}
	if results := s.Func.Signature().Results(); results.Len() == 1 {
		if _, iterator := results.At(0).Type().Underlying().(*types.Signature); iterator {
			return false
		}
	}
	return !s.Begins("Append", "New", "KeepAlive", "Put", "Uint", "Has", "Trim", "Cut", "Grow", "Clip",
		"DecodeRune", "Uvarint", "Varint", "Reset")
}

// isSize reports whether the ith argument of a call that was not followed is a
// number that sets its work.
func isSize(b *benchmark, s *step, i int) bool {
	v := s.Args[i]
	if s.Followed || s.Func == nil || !v.Num.DependsOnN() && !dependsOnAnyTurn(v.Num, s) {
		return false
	}
	if s.Recursive {
		// It recurs on a smaller number than it was given.
		if caller := s.Nearest(func(c *step) bool { return c.Func == s.Func && i < len(c.Args) }); caller != nil {
			less, ok := caller.Args[i].Num.Minus(v.Num).Const()
			return ok && less > 0
		}
	}
	return slices.Contains([]string{"(*math/big.Int).MulRange", "(*math/big.Int).Binomial", "(*math/big.Int).Lsh", "math/rand.Shuffle", "math/rand/v2.Shuffle"}, s.Name) ||
		!standard(s) && slices.Contains(b.Package.Of(s.Func).Sizes, i)
}

func dependsOnAnyTurn(n benchmodel.Num, s *step) bool {
	return s.Nearest(func(outer *step) bool { return outer.Kind == benchmodel.Repeat && n.DependsOnTurn(outer) }) != nil
}

// oneGreatOperation returns the step at which a benchmark with no loop of its own
// does all its work at once, on something of size b.N.
func oneGreatOperation(b *benchmark) *step {
	if b.Escapes() || b.Does("RunParallel") != nil {
		return nil
	}
	var loops []*step // that are timed, and do more than to make inputs
	fills := false    // the benchmark's own loop may be what it times, though it looks like that
	for _, loop := range b.Measured {
		switch {
		case b.Wiped(loop) || loop.Timer == benchmodel.Stopped && !loop.Has(func(s *step) bool { return s.Calls("StartTimer") }):
		case loop.Own && b.Fills(loop):
			fills = fills || loop.Harness
		case loop.Harness:
			return nil
		case givenN(loop) && !loop.Loop.Count.IsN() && loop.Loop.Span.GrowsWithN() && loop.Loop.Stride.Is(1):
			return loop // a helper that repeats an operation does so exactly b.N times
		case givenN(loop) && loop.Has(func(s *step) bool {
			return s.Kind == benchmodel.Repeat && slices.ContainsFunc(sizesOf(b, s), benchmodel.Num.GrowsWithN)
		}):
			return loop
		case !b.Fills(loop):
			loops = append(loops, loop)
		}
	}
	var last *step
	for s := range b.Root.Inside() {
		if s.Kind != benchmodel.Call || s.Timer != benchmodel.Running || b.InMeasured(s) != nil {
			continue
		}
		switch sized := slices.ContainsFunc(sizesOf(b, s), benchmodel.Num.GrowsWithN) && !b.Wiped(s); {
		case !sized:
			if s.Harness && last != nil && !last.Holds(s) && !s.Followed && s.Package() != "runtime" {
				last = nil // that was preparation for this
			}
		case s.Recursive && len(loops) == 0 && branches(s):
			return s
		case (s.Has(isSort) || s.Followed) && !slices.ContainsFunc(loops, func(loop *step) bool { return !s.Holds(loop) }):
			return s
		case len(loops) == 0 && !fills && !s.Recursive && takesData(s) && !s.Has(func(s *step) bool { return s.Kind == benchmodel.Callback }):
			last = s
		}
	}
	if len(b.Measured) == 0 && last == nil {
		return builtAtOnce(b)
	}
	return last
}

// branches reports whether a recursion may be more than a way to write a loop: it is
// in the code under test, or it calls itself twice.
func branches(s *step) bool {
	return !s.Own || slices.ContainsFunc(s.Parent.Steps, func(other *step) bool { return other != s && other.Recursive })
}

// takesData reports whether a call is given a slice or string of size b.N. One that
// is given the number may just as well be a helper that loops.
func takesData(s *step) bool {
	return slices.ContainsFunc(s.Args, func(v benchmodel.Value) bool { return v.Sequence() && v.Num.GrowsWithN() })
}

// builtAtOnce returns the call by which the code under test makes something of
// size b.N, if nothing is timed after it.
func builtAtOnce(b *benchmark) *step {
	var last *step
	for s := range b.Root.Inside() {
		if s.Kind == benchmodel.Call && s.Harness && s.Parent != b.Root && s.Timer == benchmodel.Running && !(last != nil && last.Holds(s)) {
			last = s
		}
	}
	if last == nil || b.Wiped(last) || !last.Has(func(s *step) bool { return s.Kind == benchmodel.Bulk && s.Name != "make" && s.Value.Num.GrowsWithN() }) {
		return nil
	}
	return last
}

// givenN reports whether a loop is in a function that was given exactly b.N, or
// that many items.
func givenN(loop *step) bool {
	call := loop.Nearest(func(s *step) bool { return s.Kind == benchmodel.Call && s.Harness })
	return call != nil && slices.ContainsFunc(call.Args, func(v benchmodel.Value) bool { return v.Num.IsN() })
}
