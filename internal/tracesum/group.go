package tracesum

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

type group struct {
	Group
	activity Activity
	named    bool // Start is the program's own
	alive    int
	places   map[Place]time.Duration // where the time alone went
}

type groupKey struct {
	function string
	created  Place
}

// groupOf returns the group of goroutines with the outermost frame of at, made
// by creator. That is nil for one which predates the trace.
func (m *machine) groupOf(at, creator *stack) *group {
	if at.started != nil && at.creator == creator {
		return at.started
	}
	key := groupKey{function: at.root.Function}
	if creator != nil {
		key.created = creator.inner
	}
	g := m.groups[key]
	if g == nil {
		g = &group{Group: Group{Start: at.root, Created: key.created}, named: isOwn(at.root), activity: Program}
		g.Library = !g.named && !primitive(at.root)
		switch name := at.root.Function; {
		case name == "runtime.gcBgMarkWorker" || name == "runtime.bgsweep" || name == "runtime.bgscavenge":
			g.activity = Collector
		case isSystem(at.root):
			g.activity = Runtime
		}
		m.groups[key] = g
	}
	at.started, at.creator = g, creator
	return g
}

// identify finds the group of a goroutine that predates the trace, from any stack of it.
func (m *machine) identify(g *goroutine, at *stack) {
	if g.group != nil || at == nil {
		return
	}
	m.join(g, m.groupOf(at, nil))
	g.group.Running += g.ran
	m.count(g)
	// What it has been doing on its processor is not yet recorded, and can be put right.
	if m.known(g.proc) && m.procs[g.proc].activity == Program {
		m.procs[g.proc].activity = g.activity
	}
}

func (m *machine) join(g *goroutine, to *group) {
	g.group = to
	if !g.system() {
		g.activity = to.activity
	}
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
func (g *group) see(at *stack, alone time.Duration) {
	// The function of a test, or of WaitGroup.Go, shows only in later stacks.
	if !g.named && at.outer.Function != "" && !at.harness {
		g.Start, g.named = at.outer, true
	}
	if alone == 0 {
		return
	}
	g.Alone += alone
	if at.outer.Function != "" {
		if g.places == nil {
			g.places = make(map[Place]time.Duration)
		}
		g.places[at.inner] += alone
	}
}

// hottest returns the line that was seen most, in the function that was seen most.
func (g *group) hottest() Place {
	functions := make(map[string]time.Duration)
	for place, d := range g.places {
		functions[place.Function] += d
	}
	if len(functions) == 0 {
		return Place{}
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(g.places)), func(a, b Place) int {
		return cmp.Or(cmp.Compare(functions[a.Function], functions[b.Function]), cmp.Compare(g.places[a], g.places[b]), comparePlaces(b, a))
	})
}

// harness reports whether the group only ran tests or benchmarks for others.
func (g *group) harness() bool {
	return !g.named && isHarness(g.Start)
}

func comparePlaces(a, b Place) int {
	return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), strings.Compare(a.Function, b.Function))
}
