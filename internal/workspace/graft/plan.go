package graft

import (
	"maps"
	"slices"
)

// A plan says what grafting some benchmarks does to base's declarations.
type plan struct {
	*pair
	grafted set[string]
	copied  set[*decl] // from head

	// The rest are of base's.
	displaced set[*decl] // those whose name or job a copy takes
	kept      set[*decl] // those that must go on working
	dropped   set[*decl]
	renamed   set[symbol]
}

// newPlan plans to graft the named benchmarks, and to be rid of the broken
// declarations of base where it can. The plan may have a conflict.
func newPlan(pr *pair, names []string, broken set[*decl]) *plan {
	p := &plan{
		pair:      pr,
		grafted:   set[string]{},
		copied:    set[*decl]{},
		displaced: set[*decl]{},
		dropped:   set[*decl]{},
		renamed:   set[symbol]{},
	}
	for _, name := range names {
		p.grafted[name] = true
		for d := range closure(p.head.benchmarks[name]...) {
			if !p.shared[d] {
				p.copied[d] = true
				for _, called := range d.benchmarks() {
					p.grafted[called] = true
				}
			}
		}
	}
	p.displace()
	p.keep()
	p.drop(broken)
	return p
}

// rivals returns the declarations of base that head's d cannot stand beside,
// or would use by mistake.
func (p *plan) rivals(d *decl) []*decl {
	var list []*decl
	add := func(sym symbol) {
		if b := p.base.tests[sym]; b != nil && !p.moved[b] {
			list = append(list, b)
		}
	}
	for _, name := range d.names {
		add(d.symbol(name))
	}
	for _, r := range d.refs {
		if p.head.tests[r.symbol] == nil {
			add(r.symbol) // such as a min that head left to the language
		}
	}
	if d.isTestMain() {
		add(symbol{!d.file.external, "TestMain"})
	}
	return list
}

func (p *plan) displace() {
	for d := range p.copied {
		for _, b := range p.rivals(d) {
			p.displaced[b] = true
		}
	}
	// Init functions have no name to match by. Head's take over from those
	// that prepared a displaced variable or a grafted benchmark.
	owners := slices.Collect(maps.Keys(p.displaced))
	for name := range p.grafted {
		for _, b := range p.base.benchmarks[name] {
			if !p.shared[b] {
				p.displaced[b] = true
				owners = append(owners, b)
			}
		}
	}
	for b := range closure(owners...) {
		if b.setup && len(b.names) == 0 && !p.shared[b] && !p.headRuns(b) {
			p.displaced[b] = true
		}
	}
}

// headRuns reports whether head has base's set-up b too, and is not about to
// bring its own copy.
func (p *plan) headRuns(b *decl) bool {
	return slices.ContainsFunc(p.head.decls, func(h *decl) bool { return h.digest == b.digest && !p.copied[h] })
}

func (p *plan) keep() {
	var roots []*decl
	for _, d := range p.base.decls {
		staying := slices.ContainsFunc(d.benchmarks(), func(name string) bool { return !p.grafted[name] })
		runs := d.isTestMain() || d.setup && len(d.names) == 0 && len(d.setupEffects) > 0
		if staying || runs && !p.displaced[d] || d.kind == unparsed || p.moved[d] {
			roots = append(roots, d)
		}
	}
	// The copies lean on base's twins of the shared declarations they need.
	copies := slices.Collect(maps.Keys(p.copied))
	needed := digests(maps.Keys(closure(copies...)))
	for _, d := range p.base.decls {
		if p.shared[d] && needed[d.digest] {
			roots = append(roots, d)
		}
	}
	p.kept = closure(roots...)
	for d := range p.displaced {
		if p.kept[d] && d.kind != methodDecl {
			for _, name := range d.names {
				p.renamed[d.symbol(name)] = true
			}
		}
	}
}

// drop removes what is displaced or broken and not kept, and all that needs it.
func (p *plan) drop(broken set[*decl]) {
	dropped := func(d *decl) bool { return p.dropped[d] }
	for again := true; again; {
		again = false
		for _, d := range p.base.decls {
			if !p.kept[d] && !p.dropped[d] && (p.displaced[d] || broken[d] || slices.ContainsFunc(d.needs, dropped)) {
				p.dropped[d], again = true, true
			}
		}
	}
}
