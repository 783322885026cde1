package reach

import (
	"fmt"
	"maps"
	"runtime"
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
	calls   []string     // the shapes of its calls to such
	steady  []steadyCall // its other such calls
	foreign []symbol

	// These may be called after it has returned, by a goroutine or by code that is not followed.
	detached       []string // keys
	detachedShapes []string

	texts []string // its short strings, which may name files

	atStart       bool // it runs, or takes much memory, before any benchmark
	hasSubs       bool // it calls b.Run
	siblingsShare bool // its sub-benchmarks may leave each other something in its variables

	// The keys of the variables that it reads, that it assigns to, and that it sends on or lets a method change.
	reads, writes, shares []string

	file string
	body int // the offset at which its statements begin; zero if it has none
}

// A target is a function that a call of some shape may come to.
type target struct{ key, shape string }

// A Reader analyzes builds, and remembers what it has read of their packages.
type Reader struct {
	nodes      map[string][]*node  // by the package's folder and export data, whose name is a digest
	interfaces map[string][]string // by the package's export data
}

// NewReader returns a Reader that has read nothing.
func NewReader() *Reader {
	return &Reader{nodes: make(map[string][]*node), interfaces: make(map[string][]string)}
}

// A graph is the nodes of one side's test binary.
type graph struct {
	build  *Build
	nodes  map[string]*node
	powers map[symbol]powers // of a whole package under a symbol with no name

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
	g := &graph{build: b, nodes: make(map[string]*node), powers: make(map[symbol]powers)}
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
			if b.own(path) != own {
				continue
			}
			for _, shape := range r.interfacesOf(p) {
				shapes[shape] = true
			}
		}
		return shapes
	}
	g.foreignMethods = sync.OnceValue(func() map[string]bool { return interfaces(false) })
	g.ownMethods = sync.OnceValue(func() map[string]bool { return interfaces(true) })
	return g
}
