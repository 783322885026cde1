package benchlint

import (
	"github.com/tare/tare/internal/analysis/benchmodel"
)

func timerNotRestarted() rule {
	return rule{
		name:    "timer-not-restarted",
		summary: "the work runs with the timer stopped",
		detail: `After StopTimer only StartTimer starts the timer: ResetTimer does not, and a deferred
StartTimer comes too late. With b.N the count climbs towards a billion and the run
seems to hang. With b.Loop the benchmark fails.`,
		wrong: `
b.StopTimer()
data := randomInts(1000)
b.ResetTimer()
for range b.N {
	sink = slices.Max(data)
}`,
		right: `
b.StopTimer()
data := randomInts(1000)
b.StartTimer()
for range b.N {
	sink = slices.Max(data)
}`,
		yieldsTo: []rule{outerB(), loopMisuse()},
		harmless: true,
		check:    checkTimerNotRestarted,
	}
}

func checkTimerNotRestarted(b *benchmark) []fault {
	if !b.Leaf() {
		return nil
	}
	starts := func(s *step) bool { return s.Bench == b && s.Calls("StartTimer") }
	stops := func(s *step) bool { return s.Bench == b && s.Calls("StopTimer") }
	loopsStopped := func(s *step) bool { return s.Calls("Loop") && s.Timer.MayBeStopped() }
	for _, loop := range b.Measured {
		var message string
		switch {
		case loop.Loop.Style == benchmodel.ByLoop && (loop.Timer.MayBeStopped() || loop.Has(loopsStopped)):
			message = "b.Loop is called with the timer stopped, which fails the benchmark"
		case untimed(loop) && !loop.Has(func(s *step) bool { return starts(s) && onceOnly(s, loop) }):
			message = "the work runs with the timer stopped, so ns/op leaves it out, and b.N climbs until the run seems to hang"
		}
		var stop *step
		for s := range b.Root.Inside() {
			if stops(s) && s.Order <= loop.End && (stop == nil || !loop.Holds(stop)) {
				stop = s
			}
		}
		if message == "" || stop == nil || ownMeasure(b) {
			continue
		}
		f := fault{at: stop, message: message, remedy: "call b.StartTimer() before the work, on every path"}
		if !b.Root.Has(starts) && !loop.Holds(stop) && function(b.Package, loop.Node) == b.Func && loop.Under(benchmodel.Repeat) == nil {
			f.fix = insertBefore(b.Package, loop.Node, "StartTimer")
		}
		return []fault{f}
	}
	return nil
}

// untimed reports whether no work in a loop is sure to be timed, and some can run
// with the timer stopped.
func untimed(loop *step) bool {
	stopped := false
	for s := range loop.Inside() {
		works := s.Is(benchmodel.Call, benchmodel.Write, benchmodel.Store, benchmodel.Bulk,
			benchmodel.Send, benchmodel.Receive, benchmodel.Repeat)
		if !works || s.Timer == 0 || inHeader(s, loop) || s.Has(func(s *step) bool { return s.Calls("StopTimer", "StartTimer") }) {
			continue
		}
		if !s.Timer.MayBeStopped() {
			return false
		}
		stopped = true
	}
	return stopped
}
