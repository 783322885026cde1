// Package graft makes head's version of a benchmark run against base's code.
//
// It splits each side's test files into declarations and works out which of
// them a benchmark needs. Those that are the same on both sides, along with
// all that they need in turn, are shared. The rest are copied into new test
// files in base. A declaration of base's that stands in the way is renamed if
// a benchmark left behind still needs it, and removed with the tests that use
// it if not. So every benchmark runs wholly one side's test code.
//
// The package reads syntax only, since the code may be for a newer Go than
// this program knows, and leaves the last word to the real compiler.
package graft

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
)

// A Package is one side's copy of a Go package.
type Package struct {
	Dir         string
	TestFiles   []string          // base names of the _test.go files, internal and external, that build on this side
	ImportNames map[string]string // import path -> package name, for the imports of those files (may be incomplete)
}

// A Change is a top-level benchmark function that head added or edited (itself
// or anything in test files that it needs; comments and formatting do not
// count).
type Change struct {
	Name        string // with the Benchmark prefix
	New         bool   // base has no such benchmark
	LoopChanged bool   // one side loops with b.N and the other with b.Loop
	SetUp       bool   // it needs code that runs as the binary starts, and that base lacks
	Grafted     bool   // set by Apply
	Reason      string // why Apply could not graft it, in one line; empty if it was not wanted
}

// Changes lists the benchmarks that head added or edited, sorted by name.
// It edits nothing.
func Changes(base, head Package) ([]Change, error) {
	p, err := loadPair(base, head)
	if err != nil {
		return nil, err
	}
	return p.changes(), nil
}

// Versions returns, by name, a text that stands for each benchmark of a package and all that it
// needs in test files. Comments and formatting do not count.
func Versions(p Package) (map[string]string, error) {
	module, _ := locate(p.Dir)
	s, err := loadSide(p, module)
	if err != nil {
		return nil, err
	}
	versions := make(map[string]string)
	for name, decls := range s.benchmarks {
		versions[name] = strings.Join(slices.Sorted(maps.Keys(digests(maps.Keys(closure(decls...))))), "\n")
	}
	return versions, nil
}

// Apply grafts the changed benchmarks for which want is true, by rewriting and
// adding files in base.Dir, and returns all the changes, wanted or not. A
// changed benchmark that a grafted one calls is grafted with it. Every other
// benchmark keeps base's version, and a graft that would disturb one is
// refused. Base's tests may not survive.
//
// compile builds base's test binary from the files now in the folder, which
// may be more than base.TestFiles. Its error should hold the compiler's output,
// whose positions save compiles. It is not called when there is nothing to
// try. If anything was grafted the files are left in a state that compiled,
// though the last call may have been for another. Otherwise, and on any error,
// they are left as they were.
func Apply(ctx context.Context, base, head Package, want func(name string) bool, compile func(context.Context) error) ([]Change, error) {
	p, err := loadPair(base, head)
	if err != nil {
		return nil, err
	}
	changes := p.changes()
	var wanted []string
	for _, c := range changes {
		if want(c.Name) {
			wanted = append(wanted, c.Name)
		}
	}

	s := &search{pair: p, compile: compile, reasons: map[string]string{}, broken: set[*decl]{}}
	err = s.add(ctx, wanted)
	if err == nil {
		err = s.laid.overlay(base.Dir, s.files)
	}
	if err != nil {
		return nil, errors.Join(err, s.laid.Undo())
	}
	for i := range changes {
		c := &changes[i]
		c.Grafted = s.grafted[c.Name]
		if !c.Grafted {
			c.Reason = s.reasons[c.Name]
		}
	}
	return changes, nil
}

// A pair is the two sides and what they have in common.
type pair struct {
	base, head *side
	shared     set[*decl] // declarations that, with all they need, are on both sides
	moved      set[*decl] // test declarations that the other side has, unchanged, in non-test code
}

func loadPair(base, head Package) (*pair, error) {
	baseModule, _ := locate(base.Dir)
	b, err := loadSide(base, baseModule)
	if err != nil {
		return nil, err
	}
	h, err := loadSide(head, baseModule)
	if err != nil {
		return nil, err
	}
	p := &pair{base: b, head: h, shared: set[*decl]{}, moved: set[*decl]{}}
	p.findMoved(b, h)
	p.findMoved(h, b)
	p.findShared()
	return p, nil
}

// findMoved finds the test declarations of s that are non-test code on the
// other side, and from then on treats them as non-test code on both.
func (p *pair) findMoved(s, other *side) {
	moved := set[*decl]{}
	for _, d := range s.decls {
		if len(d.names) == 0 {
			continue
		}
		sym := d.symbol(d.names[0])
		if twin := other.code[sym]; twin != nil && other.tests[sym] == nil && other.scanned(twin).digest == d.digest {
			moved[d] = true
		}
	}
	for d := range moved {
		p.moved[d] = true
		for n := range closure(d) {
			p.moved[d] = p.moved[d] && moved[n]
		}
	}
	for _, d := range s.decls {
		d.needs = slices.DeleteFunc(d.needs, func(n *decl) bool { return p.moved[n] })
	}
}

// findShared starts from the declarations whose own text and direct needs are
// the same on both sides, and strikes out those that need any other.
func (p *pair) findShared() {
	byDigest := map[string][]*decl{}
	for _, d := range p.base.decls {
		byDigest[d.digest] = append(byDigest[d.digest], d)
	}
	direct := func(d *decl) set[string] { return digests(slices.Values(d.needs)) }
	twins := map[*decl]*decl{}
	for _, h := range p.head.decls {
		for _, b := range byDigest[h.digest] {
			if !p.shared[b] && maps.Equal(direct(b), direct(h)) {
				twins[h], p.shared[h], p.shared[b] = b, true, true
				break
			}
		}
	}
	differs := func(d *decl) bool { return !p.shared[d] }
	for again := true; again; {
		again = false
		for h, b := range twins {
			if slices.ContainsFunc(h.needs, differs) || slices.ContainsFunc(b.needs, differs) {
				delete(twins, h)
				delete(p.shared, h)
				delete(p.shared, b)
				again = true
			}
		}
	}
}

// versions returns all that the named benchmark needs on each side.
func (p *pair) versions(name string) (base, head set[*decl]) {
	return closure(p.base.benchmarks[name]...), closure(p.head.benchmarks[name]...)
}

func (p *pair) changes() []Change {
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(p.head.benchmarks)) {
		if base, head := p.versions(name); !alike(base, head) {
			setUp := slices.ContainsFunc(slices.Collect(maps.Keys(head)), func(d *decl) bool { return d.setup && !p.shared[d] })
			changes = append(changes, Change{Name: name, New: len(base) == 0, LoopChanged: loopChanged(base, head), SetUp: setUp})
		}
	}
	return changes
}
