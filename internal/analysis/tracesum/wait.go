package tracesum

import (
	"strings"
	"time"

	"golang.org/x/exp/trace"
)

type waitKey struct {
	reason Reason
	place  Place
	via    string
}

// reasonFor translates the runtime's reason, which has one word for all of package sync.
func reasonFor(given string, at *stack) Reason {
	if at.reason == Collection {
		return Collection
	}
	switch given {
	case "chan send":
		return Send
	case "chan receive":
		return Receive
	case string(Select), string(Network), string(Sleep):
		return Reason(given)
	case "sync", "sync.(*Cond).Wait":
		return at.reason
	}
	if strings.Contains(given, "GC") {
		return Collection
	}
	return Other
}

// park has g, which has no wait, wait at a stack, unless that is of no interest.
func (m *machine) park(g *goroutine, at *stack, reason Reason) {
	if at == nil || at.harness || g.system() {
		return
	}
	key := waitKey{reason, at.inner, at.via}
	g.wait = m.waits[key]
	if g.wait == nil {
		g.wait = &Wait{Reason: reason, Place: at.inner, Via: at.via, handoffs: make(map[[2]*Group]*Handoff)}
		m.waits[key] = g.wait
	}
	g.wait.waiting++
	if g.wait.waiting == 1 {
		g.wait.counted = m.totals
	}
}

// end ends a wait. Only this counts the time as lost, so a goroutine that is
// parked for good costs nothing.
func (w *Wait) end(elapsed time.Duration, now integrals) {
	w.waiting--
	w.Count++
	w.Time += elapsed
	w.Idle += now.idle - w.counted.idle
	w.Spare += now.spare - w.counted.spare
	w.counted = now
}

// handOff records who ended g's wait with e, unless that was a timer or the network.
func (m *machine) handOff(g *goroutine, e *trace.Event) {
	waker := m.goroutines[e.Goroutine()]
	if waker == nil || g.wait.Reason.external() {
		return
	}
	at := m.stack(e.Stack())
	m.identify(waker, at)
	if at == nil || waker.system() {
		return
	}
	waker.group.see(at, 0)
	key := [2]*Group{g.group, waker.group}
	h := g.wait.handoffs[key]
	if h == nil {
		h = &Handoff{Waiter: g.group, Waker: waker.group}
		g.wait.handoffs[key] = h
	}
	h.Count++
	h.Time += m.now - g.entered
	// A select that a receive has woken was sending.
	if g.wait.Reason == Send || g.wait.Reason == Select && at.reason == Receive {
		h.Sends++
	}
}

// sample notes where a goroutine was when a signal preempted it. Goroutines spin on a lock
// long before they wait for it, and nothing else in a trace shows that.
func (m *machine) sample(at *stack) {
	m.summary.Samples++
	if at.reason == Lock {
		m.summary.LockSamples++
	}
}
