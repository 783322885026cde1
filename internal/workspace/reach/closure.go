package reach

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
)

// start finds what may run before any benchmark does, and so also the goroutines that begin then. If
// ran is not nil, it has the keys of what a survey saw run then, which is the same in every process.
func (g *graph) start(ran map[string]bool) {
	c := &closure{graph: g, nodes: make(map[*node]bool), called: make(map[string]bool), held: make(map[string][]string)}
	for path, p := range g.build.packages {
		if !g.build.own(path) && g.build.local(p) && g.packagePowers(path).callsMethods {
			c.call(anyShape)
		}
	}
	var roots []string
	for _, key := range slices.Sorted(maps.Keys(g.nodes)) {
		if g.nodes[key].atStart || ran[key] {
			roots = append(roots, key)
		}
	}
	if ran == nil {
		c.add(roots...)
	} else {
		c.addFinished(roots)
	}
	c.complete()
	g.startup = c
}

// addFinished takes in all the nodes that have run, and whose calls are therefore known. The
// declarations that they use still count, and so does all that they left to be called later.
func (c *closure) addFinished(keys []string) {
	finished := gosource.Reach(keys, func(key string) []string {
		return slices.DeleteFunc(slices.Clone(c.graph.nodes[key].uses), func(used string) bool {
			return c.graph.nodes[used] == nil || c.graph.nodes[used].body > 0
		})
	})
	for _, key := range slices.Sorted(maps.Keys(finished)) {
		n := c.graph.nodes[key]
		if c.graph.edited[key] {
			c.edit = cmp.Or(c.edit, n)
		}
		c.followDetached(n)
		if p := c.graph.powersOfAll(n.foreign); p.access == unseen {
			c.access = max(c.access, unseen)
		}
	}
}

// benchmark returns the closure of a benchmark function. If ran is not nil, it has the keys of the
// counters that one of its benchmarks passed, and the closure is that one's.
func (g *graph) benchmark(function string, ran map[string]bool) *closure {
	s := g.startup
	c := &closure{
		graph: g, ran: ran, nodes: maps.Clone(s.nodes), called: maps.Clone(s.called), held: make(map[string][]string),
		edit: s.edit, access: s.access,
		reads: make(map[string]bool), writes: make(map[string]bool), shares: make(map[string]bool),
	}
	for shape, keys := range s.held {
		c.held[shape] = slices.Clip(keys)
	}
	inner, outer := g.build.tested+"."+function, g.build.tested+"_test."+function
	c.add(inner, outer)
	if g.nodes[inner] == nil && g.nodes[outer] == nil {
		c.edit = &node{name: function + ", which a side lacks"}
	}
	c.complete()
	c.add(slices.Sorted(maps.Keys(ran))...)
	c.complete()
	c.called, c.held = nil, nil // which are large, and of no more use
	return c
}

// A closure is all the nodes that some code may come to.
type closure struct {
	graph *graph
	ran   map[string]bool

	nodes  map[*node]bool
	queue  []*node             // of those whose edges are still to be followed
	called map[string]bool     // shapes
	held   map[string][]string // by shape, the keys of the targets that no call matches yet

	edit                   *node // the nearest that is edited, or nil
	access                 access
	hasSubs, siblingsShare bool

	// These are nil in the closure of initialisation, and leave out its nodes.
	reads, writes, shares map[string]bool
}

func (c *closure) add(keys ...string) {
	for _, key := range keys {
		if n := c.graph.nodes[key]; n != nil && !c.nodes[n] {
			c.nodes[n] = true
			c.queue = append(c.queue, n)
		}
	}
}

func (c *closure) complete() {
	for len(c.queue) > 0 {
		n := c.queue[0]
		c.queue = c.queue[1:]
		c.follow(n)
		c.note(n)
	}
}

func (c *closure) follow(n *node) {
	c.add(n.uses...)
	c.followDetached(n)
	for _, shape := range n.calls {
		c.call(shape)
	}
	for _, call := range n.steady {
		// Once such a call has been seen, its one target is among the nodes that ran.
		if seen := c.ran != nil && (call.key == "" || c.ran[call.key]); !seen {
			c.call(call.shape)
		}
	}
	c.access = max(c.access, c.graph.powersOfAll(n.foreign).access)
}

// followDetached follows the edges that outlast a call of n.
func (c *closure) followDetached(n *node) {
	c.add(n.detached...)
	for _, t := range n.holds {
		c.hold(t)
	}
	for _, shape := range n.detachedShapes {
		c.call(shape)
	}
	switch p := c.graph.powersOfAll(n.foreign); {
	case p.callsMethods:
		c.call(anyShape)
	case p.callsFuncs:
		c.call(anyFunc)
	}
}

func (c *closure) note(n *node) {
	if c.graph.edited[n.key] {
		c.edit = cmp.Or(c.edit, n)
	}
	c.hasSubs, c.siblingsShare = c.hasSubs || n.hasSubs, c.siblingsShare || n.siblingsShare
	if c.reads == nil {
		return
	}
	for _, key := range n.reads {
		c.reads[key] = true
	}
	for _, key := range n.writes {
		c.writes[key] = true
	}
	for _, key := range n.shares {
		c.shares[key] = true
	}
}

func (c *closure) hold(t target) {
	g, n := c.graph, c.graph.nodes[t.key]
	switch {
	case n == nil || c.nodes[n]:
	case c.called[t.shape], c.called[anyShape], t.shape == anyFunc, c.called[anyFunc] && strings.HasPrefix(t.shape, anyFunc):
		c.add(t.key)
	case n.body == 0 && t.shape != reflectedShape: // assembly, which no counter would show to have run
		c.add(t.key)
	case t.shape == n.method && g.foreignMethods()[t.shape]:
		c.add(t.key)
	case t.shape == n.method && g.unmatched[t.key] && g.ownMethods()[t.shape]: // it may decide a type assertion
		c.add(t.key)
	default:
		c.held[t.shape] = append(c.held[t.shape], t.key)
	}
}

func (c *closure) call(shape string) {
	if c.called[shape] {
		return
	}
	c.called[shape] = true
	shapes := []string{shape}
	if shape == anyShape || shape == anyFunc {
		shapes = slices.Sorted(maps.Keys(c.held))
	}
	for _, held := range shapes {
		if shape != anyFunc || strings.HasPrefix(held, anyFunc) {
			c.add(c.held[held]...)
			delete(c.held, held)
		}
	}
}

// inherits returns a variable in which an earlier benchmark may leave something for c, or nil.
// One that c assigns to itself, as it does to a sink, is not taken for its input.
func (c *closure) inherits(earlier *closure) *node {
	var keys []string
	for key := range earlier.writes {
		if c.reads[key] && !c.writes[key] {
			keys = append(keys, key)
		}
	}
	for key := range c.shares {
		if earlier.shares[key] || earlier.reads[key] || earlier.writes[key] {
			keys = append(keys, key)
		}
	}
	for key := range earlier.shares {
		if c.reads[key] {
			keys = append(keys, key)
		}
	}
	if keys == nil {
		return nil
	}
	return c.graph.nodes[slices.Min(keys)]
}
