package benchlint

import (
	"slices"

	"github.com/tare/tare/internal/analysis/benchmodel"
)

func nInParallel() rule {
	return rule{
		name:    "n-in-parallel",
		summary: "a RunParallel body counts with b.N",
		detail: `RunParallel shares out b.N iterations through pb.Next. A body that counts to b.N in
its place fails; one that does so within it silently does b.N² operations.`,
		wrong: `
b.RunParallel(func(pb *testing.PB) {
	for range b.N {
		parse(input)
	}
})`,
		right: `
b.RunParallel(func(pb *testing.PB) {
	for pb.Next() {
		parse(input)
	}
})`,
		yieldsTo: []rule{outerB()},
		check:    checkNInParallel,
	}
}

func checkNInParallel(b *benchmark) []fault {
	const remedy = "let for pb.Next() { ... } do all the counting"
	const neverNext = "the body of RunParallel counts with b.N and never calls pb.Next, which fails the benchmark"
	isNext := func(s *step) bool { return s.Calls("Next") }
	for loop := range b.Root.Inside() {
		body := loop.Under(benchmodel.Parallel)
		if loop.Kind != benchmodel.Repeat || body == nil || !loop.Loop.Span.DependsOnN() && loop.Loop.Style != benchmodel.ByN {
			continue
		}
		outer := b.InMeasured(loop)
		switch {
		case outer != nil && outer.Loop.Style == benchmodel.ByNext:
			if loop.Own && loop.Loop.Span.GrowsWithN() {
				return one(loop, "a loop over b.N inside pb.Next does b.N² operations, so ns/op grows with -benchtime", remedy)
			}
		case !mayCallNext(body):
			return one(loop, neverNext, remedy)
		case loop.Loop.Style == benchmodel.ByNext && loop.Has(func(s *step) bool { return isNext(s) && !inHeader(s, loop) }),
			loop.Loop.Style == benchmodel.ByN && loop.Own && !b.Fills(loop):
			return one(loop, "each goroutine of RunParallel counts to b.N, so more operations are done than the time is divided by", remedy)
		}
	}
	for read := range b.Root.Inside() {
		if body := read.Under(benchmodel.Parallel); read.Kind == benchmodel.ReadN && body != nil && !mayCallNext(body) {
			return one(read, neverNext, remedy)
		}
	}
	return nil
}

// mayCallNext reports whether the body of RunParallel calls pb.Next, or hands pb to
// unseen code.
func mayCallNext(body *step) bool {
	return body.Has(func(s *step) bool {
		return s.Calls("Next") || s.Kind == benchmodel.Escape && s.Name != "" || s.Kind == benchmodel.Call && !s.Followed &&
			slices.ContainsFunc(s.Args, func(v benchmodel.Value) bool {
				return v.Object != nil && (v.Type == nil || benchmodel.TypeName(v.Type) == "testing.PB")
			})
	})
}
