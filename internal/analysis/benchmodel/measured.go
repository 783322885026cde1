package benchmodel

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// findMeasured picks, from the loops that depend on the iteration count, those
// that the benchmark means to time. The others make inputs or check results.
func (b *Benchmark) findMeasured() {
	var loops []*Step
	for _, s := range b.Root.All(func(s *Step) bool { return s.Kind == Repeat }) {
		if s.Loop.Style == Plain && s.Loop.Span.DependsOnN() {
			s.Loop.Style = ByN
		} else if s.Loop.Style == Plain && s.Has(func(j *Step) bool { return endsByN(j, s) }) {
			s.Loop.Style = ByN
			if most, ok := s.Loop.Count.Const(); ok && most < 1e6 || s.overSlice(b) {
				s.Loop.Count = apply(Least, b.count.value.Num, s.Loop.Count)
			}
		}
		if s.Loop.Style != Plain && (len(loops) == 0 || !loops[len(loops)-1].Holds(s)) {
			loops = append(loops, s)
		}
	}
	prefer := func(wanted func(*Step) bool) {
		if slices.ContainsFunc(loops, wanted) {
			loops = slices.DeleteFunc(slices.Clone(loops), func(s *Step) bool { return !wanted(s) })
		}
	}
	prefer(func(s *Step) bool { return s.Loop.Style != ByN || !b.Wiped(s) })
	prefer(func(s *Step) bool { return s.Loop.Style != ByN || s.timed() })
	prefer(func(s *Step) bool { return s == loops[0] || !s.onlyChecks() })
	prefer(func(s *Step) bool { return !b.Fills(s) })
	prefer(func(s *Step) bool { return s.Loop.Style != ByN || !s.polls() })
	// A loop that resets the timer is a warm-up, if another comes after it.
	prefer(func(s *Step) bool {
		return !s.Has(func(s *Step) bool { return s.Calls("ResetTimer") }) || !loops[len(loops)-1].After(s)
	})
	// Loops of the code under test that come with one of the benchmark's own are
	// part of its preparation or its checks.
	prefer(func(s *Step) bool { return s.Own || s.Has(func(s *Step) bool { return s.Own }) })
	b.Measured = loops
}

// endsByN reports whether jump leaves loop on a condition that depends on b.N.
func endsByN(jump, loop *Step) bool {
	return jump.Kind == Break && (jump.Target == loop || jump.Target.Holds(loop)) && (jump.Under(Repeat) == loop || loop.Loop.endless) && jump.Own &&
		slices.ContainsFunc(jump.Guards(loop), func(arm *Step) bool { return arm.Value.Num.DependsOnN() })
}

func (s *Step) overSlice(b *Benchmark) bool {
	statement, ok := s.Node.(*ast.RangeStmt)
	return ok && is[*types.Slice](b.Package.Info.TypeOf(statement.X))
}

// onlyChecks reports whether a loop calls nothing, and may fail the benchmark.
func (s *Step) onlyChecks() bool {
	return s.Loop.Style == ByN && s.Has((*Step).Fails) && !s.Has(func(s *Step) bool { return s.Kind == Call && !s.Has((*Step).Fails) || s.Kind == Receive })
}

// polls reports whether a loop only waits for a counter to reach its mark.
func (s *Step) polls() bool {
	return !s.Loop.Stride.Positive() && !s.Has(func(s *Step) bool {
		return s.Kind == Call && !slices.Contains([]string{"runtime", "time", "sync", "sync/atomic"}, s.Package())
	})
}

func (s *Step) timed() bool { return s.Has(func(s *Step) bool { return s.Timer&^Stopped != 0 }) }

// Wiped reports whether the time of s is thrown away by a later ResetTimer, or
// by the first call of b.Loop.
func (b *Benchmark) Wiped(s *Step) bool {
	return b.Root.Has(func(reset *Step) bool {
		return reset.Bench == b && reset.Calls("ResetTimer", "Loop") && reset.After(s)
	})
}

// Fills reports whether all that a loop over b.N does is to make b.N inputs: it
// stores into a slice or map, and either calls nothing but generators, or is in a
// helper that returns what it made.
func (b *Benchmark) Fills(loop *Step) bool {
	store := loop.Find(func(s *Step) bool {
		return s.Kind == Store && s.Value.Object != nil && s.Value.Object.Born < loop.Order
	})
	if loop.Loop.Style != ByN || store == nil {
		return false
	}
	if maker := loop.Under(Call); maker != nil && slices.ContainsFunc(reach(maker.Value), store.Value.Object.May) && store.Value.Object.Born >= maker.Order {
		return true
	}
	return !loop.Has(func(s *Step) bool {
		pkg := s.Package()
		generates := strings.Contains(pkg, "rand") || slices.Contains([]string{"fmt", "strconv", "slices", "bytes", "strings"}, pkg)
		helps := s.Followed && s.Value.Object != nil && s.Has(func(s *Step) bool { return s.Own })
		return s.Kind == Call && !generates && !helps || s.Is(Go, Send, Receive)
	})
}
