package tracesum

import (
	"time"

	"golang.org/x/exp/trace"
)

// A goroutine is one that is alive. There may be millions, so it is kept small.
type goroutine struct {
	group *Group // nil for one that predates the trace, until a stack shows what it is
	wait  *Wait  // where it is waiting, if that is known and of interest

	state     trace.GoState
	activity  Activity // what its running counts as
	assisting bool
	demands   bool // it is counted in machine.demand
	ready     bool // and in machine.ready
	proc      trace.ProcID

	entered time.Duration // its state
	settled integrals     // its group has its time up to here
	ran     time.Duration
	alone   time.Duration // not yet charged to a place
}

func (g *goroutine) system() bool { return g.activity != Program }

// transition follows a change in a goroutine's state.
func (m *machine) transition(e *trace.Event, t *trace.StateTransition) {
	id := t.Resource.Goroutine()
	from, to := t.Goroutine()
	g := m.goroutines[id]
	at := m.stack(t.Stack)

	if from == trace.GoUndetermined {
		// Each generation states every goroutine's state again, at any time up to its end.
		if g == nil {
			g = &goroutine{activity: Program, proc: trace.NoProc}
			m.goroutines[id] = g
			m.enter(g, to, e.Proc())
		}
		m.identify(g, at)
		if g.wait == nil && at != nil && g.state == trace.GoWaiting {
			m.park(g, at, at.reason)
		} else if g.wait == nil && at != nil && g.state == trace.GoSyscall {
			m.park(g, at, SystemCall)
		}
		return
	}

	m.advance(e)
	if g == nil {
		g = &goroutine{activity: Program, proc: trace.NoProc, settled: m.totals}
		m.goroutines[id] = g
		if at != nil {
			m.join(g, m.groupOf(at, m.stack(e.Stack())))
		}
	}
	m.identify(g, at)
	switch elapsed := m.now - g.entered; {
	case g.system():
	case g.state == trace.GoRunnable:
		m.summary.Delay.Record(elapsed)
	case g.state == trace.GoSyscall && g.wait != nil:
		m.summary.Syscalls.Record(elapsed)
		g.wait.end(elapsed, m.totals)
	case g.state == trace.GoWaiting && g.wait != nil:
		g.wait.end(elapsed, m.totals)
		m.handOff(g, e)
	}
	m.settle(g, at)

	g.wait, g.entered = nil, m.now
	switch to {
	case trace.GoRunnable:
		if at != nil && at.sampled && !g.system() {
			m.sample(at)
		}
	case trace.GoWaiting:
		// It may only have switched to a coroutine, or paused to have its stack read.
		if at != nil && t.Reason != "" && t.Reason != "preempted" {
			m.park(g, at, reasonFor(t.Reason, at))
		}
	case trace.GoSyscall:
		m.park(g, at, SystemCall)
	case trace.GoNotExist:
		m.leave(g, true)
		delete(m.goroutines, id)
	}
	m.enter(g, to, e.Proc())
}

// enter puts g in a state, on the processor id if that state needs one.
func (m *machine) enter(g *goroutine, state trace.GoState, id trace.ProcID) {
	g.state = state
	if state == trace.GoRunning && id != trace.NoProc && id != g.proc {
		m.grow(int(id) + 1)
		m.release(g.proc)
		m.release(id)
		g.proc, m.procs[id].holder = id, g
	}
	if !state.Executing() {
		m.release(g.proc)
	}
	m.count(g)
	m.show(g.proc)
}

// count brings g's part in the demand for processors up to date.
func (m *machine) count(g *goroutine) {
	ready := !g.system() && g.state == trace.GoRunnable
	demands := ready || !g.system() && g.proc != trace.NoProc
	m.ready += one(ready) - one(g.ready)
	m.demand += one(demands) - one(g.demands)
	g.ready, g.demands = ready, demands
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

// settle gives g's group the time since it last did. If at is not nil, g is there now.
func (m *machine) settle(g *goroutine, at *stack) {
	elapsed := m.now - g.settled.time
	if g.demands {
		g.alone += min(m.totals.alone-g.settled.alone, elapsed)
	}
	if g.proc != trace.NoProc {
		g.ran += elapsed
	}
	g.settled = m.totals

	group := g.group
	if group == nil {
		return
	}
	switch {
	case g.proc != trace.NoProc:
		group.Running += elapsed
	case g.state == trace.GoRunnable:
		group.Ready += elapsed
	case g.state == trace.GoSyscall || g.wait != nil && g.wait.Reason.external():
		group.External += elapsed
	default:
		group.Peers += elapsed
	}
	if at != nil {
		group.see(at, g.alone)
		g.alone = 0
	}
}
