package tracesum

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

type groupKey struct {
	function string
	created  Place
}

// groupOf returns the group of goroutines with the outermost frame of at, made
// by creator. That is nil for one which predates the trace.
func (m *machine) groupOf(at, creator *stack) *Group {
	var created Place
	if creator != nil && !creator.harness {
		created = creator.inner
	}
	return m.groupAt(at.root, created)
}

func (m *machine) groupAt(start, created Place) *Group {
	key := groupKey{start.Function, created}
	if g := m.groups[key]; g != nil {
		return g
	}
	g := &Group{Start: start, Created: created, named: isOwn(start), harness: isHarness(start), activity: Program}
	g.places = make(map[Place]time.Duration)
	g.Library = !g.named && !primitive(start)
	switch name := start.Function; {
	case name == "runtime.gcBgMarkWorker" || name == "runtime.bgsweep" || name == "runtime.bgscavenge":
		g.activity = Collector
	case isSystem(start):
		g.activity = Runtime
	}
	m.groups[key] = g
	return g
}

// identify learns what it can from a stack of g: the group of one that predates the
// trace, and which test or benchmark one of the harness is running.
func (m *machine) identify(g *goroutine, at *stack) {
	if at == nil {
		return
	}
	if g.group == nil {
		m.join(g, m.groupOf(at, nil))
		m.count(g)
		// What it has been doing on its processor is not yet recorded, and can be put right.
		if m.known(g.proc) && m.procs[g.proc].activity == Program {
			m.procs[g.proc].activity = g.activity
		}
	}
	if old := g.group; old.harness && at.outer.Function != "" && !at.harness {
		old.Count, old.alive, old.Running = old.Count-1, old.alive-1, old.Running-g.ran
		m.join(g, m.groupAt(at.outer, old.Created))
	}
}

func (m *machine) join(g *goroutine, to *Group) {
	g.group = to
	if !g.system() {
		g.activity = to.activity
	}
	to.Running += g.ran
	to.Count++
	to.alive++
	to.Peak = max(to.Peak, to.alive)
}

// leave closes the accounts of a goroutine that has ended, or has outlived the trace.
func (m *machine) leave(g *goroutine, ended bool) {
	if g.group == nil {
		if g.ran == 0 {
			return
		}
		m.identify(g, &stack{root: Place{Function: "unknown"}})
	}
	g.group.alive--
	g.group.Alone += g.alone
	if ended && g.ran < BriefRun {
		g.group.Brief++
	}
}

// see notes that a goroutine is at a stack, after some time alone.
func (g *Group) see(at *stack, alone time.Duration) {
	// The function given to WaitGroup.Go, and the like, shows only in later stacks.
	if !g.named && !g.harness && at.outer.Function != "" {
		g.Start, g.named = at.outer, true
	}
	if alone == 0 {
		return
	}
	g.Alone += alone
	if at.outer.Function != "" {
		g.places[at.inner] += alone
	}
}

// hottest returns the line that was seen most, in the function that was seen most.
func (g *Group) hottest() Place {
	if len(g.places) == 0 {
		return Place{}
	}
	functions := make(map[string]time.Duration)
	for place, d := range g.places {
		functions[place.Function] += d
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(g.places)), func(a, b Place) int {
		return cmp.Or(cmp.Compare(functions[a.Function], functions[b.Function]), cmp.Compare(g.places[a], g.places[b]), comparePlaces(b, a))
	})
}

func comparePlaces(a, b Place) int {
	return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), strings.Compare(a.Function, b.Function))
}
