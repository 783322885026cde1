package benchmark

import (
	"fmt"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/counters"
)

// Counting returns b set to add some counters to its samples, if it is hooked.
func (b *Binary) Counting(set *counters.Set) *Binary {
	counting := *b
	counting.counters = set
	return &counting
}

// counterSettings returns the words that ask the hook for a set of counters.
func counterSettings(set *counters.Set) string {
	if set == nil {
		return ""
	}
	words := " counters=true"
	for _, e := range set.Events {
		words += fmt.Sprintf(" perf=%d:%d", e.Type, e.Config)
	}
	return words
}

// counted are the fields of "ran" that tell of counters.
type counted struct {
	counters.Totals
	events  []string // each a count, the time enabled and the time running
	threads int      // at the end; zero if nothing was counted
	freezes int      // that fell while the timer ran
}

// These are how much a benchmark that only computes may seem to do in a sample.
const (
	// The runtime interrupts its poller with a write and a read when its own timers change, as after a collection.
	strayCalls = 4
	// Code, stacks and the heap are touched for the first time.
	strayFaults = 32

	// A goroutine that runs for preemptionPeriod is preempted, and starting the timer stops the world. After each,
	// threads wake and go back to sleep. So they do around a freeze, by more or less than forcedSwitches allows for.
	preemptionPeriod                                           = 10 * time.Millisecond
	switchesPerPreemption, switchesPerStart, switchesPerFreeze = 4, 4, 2

	// The hook reads clocks between the events and the timer.
	eventsPerStart = 2000
)

// addTo gives a sample its counts.
func (c counted) addTo(s *result.Sample, set *counters.Set) {
	t := c.Totals
	t.Known = c.threads > 0
	t.Switches -= c.forcedSwitches(s)
	t.Events = make([]counters.Reading, len(c.events))
	for i, text := range c.events {
		r := &t.Events[i]
		_, _ = fmt.Sscan(text, &r.Value, &r.Enabled, &r.Running) // what is malformed never ran
	}
	starts := float64(s.TimerStops)
	// The runtime cannot tell that a thread was waiting for a core.
	preemptions := float64(s.CPU+s.Queued) / float64(preemptionPeriod)
	set.AddTo(s, t, counters.Strays{
		Calls:    c.strayCalls(s),
		Faults:   strayFaults,
		Switches: switchesPerPreemption*preemptions + switchesPerStart*starts + switchesPerFreeze*float64(c.freezes),
		Events:   eventsPerStart * starts,
	})
}

// strayCalls returns how many of the reads, and of the writes, may be the runtime's.
func (c counted) strayCalls(s *result.Sample) float64 {
	const (
		rare  = 0.01 // of the operations; keeps the few calls of a slow benchmark from passing for strays, unless they pair up
		slack = 2    // keeps a mean of nothing but strays under the floor
	)
	pairs := min(c.Reads, c.Writes, float64(strayCalls+s.Collections))
	return max(min(strayCalls, rare*float64(s.N)), slack*pairs)
}

// forcedSwitches returns those that freezes caused, which the kernel counts as voluntary. A thread that
// is running stops. One that is asleep wakes, stops, and later goes back to sleep.
func (c counted) forcedSwitches(s *result.Sample) float64 {
	threads := float64(c.threads - 1) // the hook leaves out the runtime's monitor
	running := min(float64(s.CPU)/float64(max(s.Wall, 1)), threads)
	return float64(c.freezes) * (2*threads - running)
}
