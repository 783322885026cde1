package reach

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A node is a declaration or a function literal of an own package.
type node struct {
	key    string // the import path, a dot, and the name that a stack trace has
	name   string // for a reader
	digest string // differs between the sides if it may behave otherwise
	method string // its shape, if it is one

	uses    []string     // the keys of what it needs for certain
	holds   []target     // the functions that it makes values of, and the methods of what it puts in an interface
	calls   []string     // the shapes of its calls to such, and of what it hands to foreign code
	steady  []steadyCall // its other such calls
	foreign []symbol
	texts   []string // its short strings, which may name files

	atStart       bool // it runs, or takes much memory, before any benchmark
	hasSubs       bool // it calls b.Run
	siblingsShare bool // its sub-benchmarks may leave each other something in its variables

	// The keys of the variables that it reads, that it assigns to, and that it may both read and change.
	reads, writes, shares []string

	file string
	body int // the offset at which its statements begin; zero if it has none
}

// A target is a function that a call of some shape may come to.
type target struct{ key, shape string }

// A Reader analyzes builds, and remembers what it has read of their packages.
type Reader struct {
	nodes    map[string][]*node // by the package's folder and export data, whose name is a digest
	syntaxes map[string]syntax  // by the package's export data
}

// NewReader returns a Reader that has read nothing.
func NewReader() *Reader {
	return &Reader{nodes: make(map[string][]*node), syntaxes: make(map[string]syntax)}
}

// A graph is the nodes of one side's test binary.
type graph struct {
	reader *Reader
	build  *Build
	nodes  map[string]*node
	powers map[string]powers // by import path

	// edited has the keys of those that differ between the sides, and unmatched of those that a side lacks.
	edited, unmatched map[string]bool

	// foreignMethods and ownMethods return the shapes of the methods in interfaces.
	foreignMethods, ownMethods func() map[string]bool

	startup        *closure
	mayOpenAtStart bool // a foreign package might, as it is initialised
}

// graphs returns the graph of each build.
func (r *Reader) graphs(builds []*Build) ([]*graph, error) {
	var graphs []*graph
	edited, unmatched := make(map[string]bool), make(map[string]bool)
	if err := r.readAll(builds); err != nil {
		return nil, err
	}
	for _, b := range builds {
		g := r.link(b)
		g.edited, g.unmatched = edited, unmatched
		graphs = append(graphs, g)
	}
	for _, g := range graphs {
		for key, n := range g.nodes {
			for _, other := range graphs {
				twin := other.nodes[key]
				if twin == nil {
					unmatched[key] = true
				}
				if twin == nil || twin.digest != n.digest {
					edited[key] = true
				}
			}
		}
	}
	for _, g := range graphs {
		g.start()
	}
	return graphs, nil
}

// readAll makes the nodes of the own packages that r has not yet read.
func (r *Reader) readAll(builds []*Build) error {
	var mu sync.Mutex
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	read := make(map[string][]*node)
	for _, b := range builds {
		for path, p := range b.packages {
			if !b.own(path) || r.nodes[p.Dir+p.Export] != nil {
				continue
			}
			readers.Go(func() error {
				nodes, err := readPackage(b, p)
				if err != nil {
					return fmt.Errorf("tare cannot follow package %s: %w", path, err)
				}
				mu.Lock()
				defer mu.Unlock()
				read[p.Dir+p.Export] = nodes
				return nil
			})
		}
	}
	err := readers.Wait()
	maps.Copy(r.nodes, read)
	return err
}

func (r *Reader) link(b *Build) *graph {
	g := &graph{reader: r, build: b, nodes: make(map[string]*node), powers: make(map[string]powers)}
	for path, p := range b.packages {
		if !b.own(path) {
			g.mayOpenAtStart = g.mayOpenAtStart || !p.Standard && g.packagePowers(path).access > sealedOff
			continue
		}
		for _, n := range r.nodes[p.Dir+p.Export] {
			g.nodes[n.key] = n
		}
	}
	interfaces := func(own bool) map[string]bool {
		shapes := map[string]bool{shape("Error", 0, 1): true}
		for path, p := range b.packages {
			if b.own(path) == own {
				maps.Copy(shapes, r.syntaxOf(p).interfaces)
			}
		}
		return shapes
	}
	g.foreignMethods = sync.OnceValue(func() map[string]bool { return interfaces(false) })
	g.ownMethods = sync.OnceValue(func() map[string]bool { return interfaces(true) })
	return g
}

// start finds what may run before any benchmark does, and so also the goroutines that begin then.
func (g *graph) start() {
	c := &closure{graph: g, nodes: make(map[*node]bool), called: make(map[string]bool), held: make(map[string][]string)}
	for path, p := range g.build.packages {
		if !g.build.own(path) && g.build.local(p) && g.packagePowers(path).callsAny {
			c.call(anyShape)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(g.nodes)) {
		if g.nodes[key].atStart {
			c.add(key)
		}
	}
	c.complete()
	g.startup = c
}

// benchmark returns the closure of a benchmark function. If ran is not nil, it has the keys of the
// counters that one of its benchmarks passed, and the closure is that one's.
func (g *graph) benchmark(function string, ran map[string]bool) *closure {
	s := g.startup
	c := &closure{
		graph: g, ran: ran, nodes: maps.Clone(s.nodes), called: maps.Clone(s.called), held: maps.Clone(s.held),
		access: s.access, texts: slices.Clip(s.texts),
		reads: make(map[string]bool), writes: make(map[string]bool), shares: make(map[string]bool),
	}
	inner, outer := g.build.tested+"."+function, g.build.tested+"_test."+function
	c.add(inner)
	c.add(outer)
	if g.nodes[inner] == nil && g.nodes[outer] == nil {
		c.edit = &node{name: function + ", which a side lacks"}
	}
	c.complete()
	for _, key := range slices.Sorted(maps.Keys(ran)) {
		c.add(key)
	}
	c.complete()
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
	texts                  []string
	hasSubs, siblingsShare bool

	// These are nil in the closure of initialisation, and leave out its nodes.
	reads, writes, shares map[string]bool
}

func (c *closure) add(key string) {
	if n := c.graph.nodes[key]; n != nil && !c.nodes[n] {
		c.nodes[n] = true
		c.queue = append(c.queue, n)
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
	for _, key := range n.uses {
		c.add(key)
	}
	for _, t := range n.holds {
		c.hold(t)
	}
	for _, shape := range n.calls {
		c.call(shape)
	}
	for _, call := range n.steady {
		// Once such a call has been seen, its one target is among the nodes that ran.
		if seen := c.ran != nil && (call.key == "" || c.ran[call.key]); !seen {
			c.call(call.shape)
		}
	}
	for _, s := range n.foreign {
		p := c.graph.powersOf(s)
		c.access = max(c.access, p.access)
		if p.callsAny {
			c.call(anyShape)
		}
	}
}

func (c *closure) note(n *node) {
	if c.graph.edited[n.key] {
		c.edit = cmp.Or(c.edit, n)
	}
	c.texts = append(c.texts, n.texts...)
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
	case c.called[t.shape], c.called[anyShape], t.shape == anyShape:
		c.add(t.key)
	case n.body == 0: // assembly, which no counter would show to have run
		c.add(t.key)
	case t.shape == n.method && g.foreignMethods()[t.shape]:
		c.add(t.key)
	case t.shape == n.method && g.unmatched[t.key] && g.ownMethods()[t.shape]: // it may decide a type assertion
		c.add(t.key)
	default:
		c.held[t.shape] = append(slices.Clip(c.held[t.shape]), t.key)
	}
}

func (c *closure) call(shape string) {
	if c.called[shape] {
		return
	}
	c.called[shape] = true
	shapes := []string{shape}
	if shape == anyShape {
		shapes = slices.Sorted(maps.Keys(c.held))
	}
	for _, shape := range shapes {
		for _, key := range c.held[shape] {
			c.add(key)
		}
		delete(c.held, shape)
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
	for key := range earlier.shares {
		if c.shares[key] {
			keys = append(keys, key)
		}
	}
	if keys == nil {
		return nil
	}
	return c.graph.nodes[slices.Min(keys)]
}
