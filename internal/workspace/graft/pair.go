package graft

import (
	"maps"
	"slices"
)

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
			changes = append(changes, Change{Name: name, New: len(base) == 0, LoopChanged: loopChanged(base, head)})
		}
	}
	return changes
}
