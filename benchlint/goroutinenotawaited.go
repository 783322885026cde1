package benchlint

import (
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/benchmodel"
)

func goroutineNotAwaited() rule {
	return rule{
		name:    "goroutine-not-awaited",
		summary: "the timer stops before the goroutines are done",
		detail: `Goroutines do the work, and nothing waits for all of them while the timer runs. The
benchmark times their launch, and those left over disturb whatever runs next. The
last call of b.Loop stops the timer, so a Wait after that loop comes too late.`,
		wrong: `
for range b.N {
	go parse(input)
}`,
		right: `
var wg sync.WaitGroup
for range b.N {
	wg.Go(func() { parse(input) })
}
wg.Wait()`,
		yieldsTo: []rule{outerB(), timerNotRestarted(), loopMisuse()},
		check:    checkGoroutineNotAwaited,
	}
}

func checkGoroutineNotAwaited(b *benchmark) []fault {
	if !b.Leaf() || b.Escapes() {
		return nil
	}
	for g := range b.Root.Inside() {
		if g.Kind != benchmodel.Go || g.Under(benchmodel.Go, benchmodel.Callback, benchmodel.Cleanup) != nil || firstWork(g) == nil {
			continue
		}
		if handover := handedWork(b, g); handover != nil && !awaited(b, g, handover) {
			return one(ownCall(g), "the timer stops before this goroutine is known to be done, so ns/op is the cost of handing over the work, and what is left disturbs later runs",
				"wait for all of it while the timer runs, or use b.RunParallel")
		}
	}
	return nil
}

// firstWork returns the first step in which a goroutine does more than to signal, or nil.
func firstWork(g *step) *step {
	return g.Find(func(s *step) bool {
		pkg := s.Package()
		return s.Kind == benchmodel.Call && (s.Parent != g || s.Func != nil && !s.Followed) && pkg != "sync" && pkg != "runtime" && pkg != "time" ||
			s.Kind == benchmodel.Store || s.Kind == benchmodel.Write && (s.Cell.Born < g.Order || s.Under(benchmodel.Repeat) != nil && g.Holds(s.Under(benchmodel.Repeat)))
	})
}

// signalsEarly reports whether a goroutine signals through a channel or a WaitGroup only
// before it begins its work.
func signalsEarly(g *step, through benchmodel.Value) bool {
	signals := func(s *step) bool {
		return s.Is(benchmodel.Send, benchmodel.Close) && s.Value.Object.May(through.Object) ||
			s.Name == "(*sync.WaitGroup).Done" && s.Args[0].Object.May(through.Object)
	}
	work := firstWork(g)
	return g.Has(signals) && !g.Has(func(s *step) bool {
		loop := s.Under(benchmodel.Repeat)
		return signals(s) && (s.Order > work.Order || loop != nil && g.Holds(loop)) || s.Order > work.Order && s.Is(benchmodel.Send, benchmodel.Close)
	})
}

// handedWork returns the step at which a goroutine is given the measured work: its
// start, or a send to it. It is nil for a goroutine in the background.
func handedWork(b *benchmark, g *step) *step {
	inMain := func(loop *step) bool { return loop.Under(benchmodel.Go) == nil }
	if loop := b.InMeasured(g); loop != nil {
		// What the code under test starts for its own ends is its own affair.
		if g.Timer != benchmodel.Stopped && (g.Own || g.Has(func(s *step) bool { return s.Harness })) && !serves(g) {
			return g
		}
		return nil
	}
	if slices.ContainsFunc(b.Measured, g.Holds) && !slices.ContainsFunc(b.Measured, inMain) {
		return g
	}
	return b.Root.Find(func(send *step) bool {
		loop := b.InMeasured(send)
		return send.Kind == benchmodel.Send && loop != nil && inMain(loop) && send.Under(benchmodel.Go) == nil &&
			g.Has(func(s *step) bool { return s.Kind == benchmodel.Receive && s.Value.Object.May(send.Value.Object) })
	})
}

// serves reports whether a goroutine waits to be told to end.
func serves(g *step) bool {
	return g.Has(func(s *step) bool { return s.Kind == benchmodel.Receive && s.Parent.Kind == benchmodel.Arm })
}

// awaited reports whether anything after the handover, while the timer runs, may
// wait for the goroutine to be done.
func awaited(b *benchmark, g, handover *step) bool {
	var receives []*step
	for s := range b.Root.Inside() {
		if s.Order <= handover.End || s.Timer == benchmodel.Stopped || s.Timer == 0 || s.Under(benchmodel.Go) != nil {
			continue
		}
		switch s.Kind {
		case benchmodel.Receive:
			if s.Value.Object == nil || !strings.HasPrefix(s.Value.Object.Origin, "time.") && !signalsEarly(g, s.Value) {
				receives = append(receives, s)
			}
		case benchmodel.Send:
			// Filling a semaphore waits for those that hold it.
			if b.InMeasured(s) == nil && g.Has(func(r *step) bool { return r.Kind == benchmodel.Receive && r.Value.Object.May(s.Value.Object) }) {
				return true
			}
		case benchmodel.Call:
			if mayWait(b, s, g) {
				return true
			}
		}
	}
	return len(receives) > 0 && !tooFew(g, receives)
}

// mayWait reports whether a call that was not followed may wait for g.
func mayWait(b *benchmark, s, g *step) bool {
	if s.Followed {
		return false
	}
	switch pkg := s.Package(); {
	case s.Name == "(*sync.WaitGroup).Wait":
		if signalsEarly(g, s.Args[0]) {
			return false
		}
		// It waits for nothing if the goroutine adds itself.
		adds := func(add *step) bool {
			return (add.Name == "(*sync.WaitGroup).Add" || add.Name == "(*sync.WaitGroup).Go") && add.Args[0].Object.May(s.Args[0].Object)
		}
		if b.Root.Has(func(add *step) bool { return adds(add) && !g.Holds(add) }) {
			return true
		}
		// Otherwise it is added to out of sight, unless the goroutine plainly has another.
		return !g.Has(adds) && g.Parent.Name != "(*sync.WaitGroup).Go" && !g.Has(func(done *step) bool {
			return done.Name == "(*sync.WaitGroup).Done" && !done.Args[0].Object.May(s.Args[0].Object)
		})
	case pkg == "sync":
		return slices.Contains([]string{"Wait", "Lock", "RLock"}, s.Func.Name()) && b.InMeasured(s) == nil || s.Func.Name() == "Wait"
	case pkg == "sync/atomic", s.Name == "runtime.NumGoroutine":
		loop := s.Under(benchmodel.Repeat) // one that polls
		return loop != nil && !slices.Contains(b.Measured, loop) && !loop.Holds(g)
	case slices.Contains([]string{"time", "runtime", "fmt", "strings", "bytes", "slices", "sort", "math/rand", "math/rand/v2", "errors"}, pkg):
		return false
	case standard(s) && !hasWord(pkg, "net", "os", "syscall") && !slices.ContainsFunc(s.Args, func(v benchmodel.Value) bool { return v.Object != nil && !v.Sequence() }):
		return false // it has nothing to wait on
	}
	return !s.Holds(g) && !(s.Func == nil && called(s) == "cancel")
}

// tooFew reports whether the receives surely take fewer values than goroutines send.
func tooFew(g *step, receives []*step) bool {
	send := g.Find(func(s *step) bool { return s.Kind == benchmodel.Send && s.Value.Object.May(receives[0].Value.Object) })
	if send == nil || len(send.Guards(g)) > 0 || g.Has(func(s *step) bool { return s.Kind == benchmodel.Close }) {
		return false
	}
	// Count within the loop that holds both ends, if there is one.
	scope := g.Nearest(func(loop *step) bool {
		return loop.Kind == benchmodel.Repeat && !slices.ContainsFunc(receives, func(r *step) bool { return !loop.Holds(r) })
	})
	if len(g.Guards(scope)) > 0 {
		return false
	}
	missing := send.Times(scope)
	for _, r := range receives {
		_, fixed := r.Times(scope).Const()
		if _, _, byN := r.Times(scope).InN(); !fixed && !byN && !r.Times(scope).Equal(g.Times(scope)) || !r.Value.Object.May(send.Value.Object) {
			return false
		}
		missing = missing.Minus(r.Times(scope))
	}
	// An unknown number of workers is taken to be more than one.
	c, fixed := missing.Const()
	return fixed && c > 0 || missing.GrowsWithN() || len(receives) == 1 && receives[0].Times(scope).Is(1) && !fixed && !g.Times(scope).Is(1)
}
