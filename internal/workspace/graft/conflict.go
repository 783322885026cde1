package graft

import (
	"cmp"
	"fmt"
	"go/doc"
	"maps"
	"slices"
)

// A conflict is a reason to refuse a plan without asking the compiler, which
// in most cases would see nothing wrong.
type conflict struct {
	cause  *decl // on either side; the benchmarks that need it cannot be grafted
	reason string
}

func conflictf(cause *decl, format string, args ...any) *conflict {
	return &conflict{cause, fmt.Sprintf(format, args...)}
}

// conflict returns the first conflict in p, or nil.
func (p *plan) conflict() *conflict {
	for _, d := range p.head.decls {
		if !p.copied[d] {
			continue
		}
		for _, check := range []func(*decl) *conflict{p.checkSyntax, p.checkCode, p.checkRivals, p.checkEmbeds, p.checkRegistrations} {
			if c := check(d); c != nil {
				return c
			}
		}
	}
	for _, b := range p.base.decls {
		if b.kind == unparsed && p.displaced[b] {
			return conflictf(b, "cannot parse base's %v", b.file.Err)
		}
	}
	return p.checkSettings()
}

func (p *plan) checkSyntax(d *decl) *conflict {
	if d.kind == unparsed {
		return conflictf(d, "cannot parse head's %v", d.file.Err)
	}
	rivals := p.rivals(d)
	for _, b := range p.base.decls {
		if b.kind == unparsed && slices.ContainsFunc(rivals, func(r *decl) bool { return r == b || slices.Contains(b.needs, r) }) {
			return conflictf(d, "cannot parse base's %v", b.file.Err)
		}
	}
	return nil
}

// checkCode guards the line between test code and the code being measured.
func (p *plan) checkCode(d *decl) *conflict {
	for _, name := range d.names {
		sym := d.symbol(name)
		if p.base.tests[sym] != nil {
			continue
		}
		if p.base.code[sym] != nil && p.head.code[sym] == nil {
			return conflictf(d, "%s is test code in head but not in base, and differs", name)
		}
		if doc.IsPredeclared(name) && p.baseUses(sym) {
			return conflictf(d, "head's %s would hide the predeclared one, which base uses", name)
		}
	}
	for _, r := range d.refs {
		if b := p.base.tests[r.symbol]; b != nil && !p.moved[b] && p.head.tests[r.symbol] == nil && p.head.code[r.symbol] != nil {
			return conflictf(d, "%s is test code in base but not in head, and differs", r.name)
		}
	}
	for _, b := range p.base.decls {
		if p.base.extends(b) && !p.moved[b] && d.selectors[b.method()] && p.head.code[b.symbol(b.names[0])] != nil {
			return conflictf(d, "%v is test code in base but not in head, and differs", b)
		}
	}
	return nil
}

// remaining returns base's non-test code and kept test code.
func (p *plan) remaining() []*decl {
	decls := slices.Collect(maps.Keys(p.kept))
	for _, f := range p.base.codeFiles {
		decls = append(decls, f.decls...)
	}
	return decls
}

// baseUses reports whether what remains of base names sym.
func (p *plan) baseUses(sym symbol) bool {
	return slices.ContainsFunc(p.remaining(), func(d *decl) bool {
		return slices.ContainsFunc(p.base.scanned(d).refs, func(r ref) bool { return r.symbol == sym })
	})
}

// checkRivals finds what must be kept but cannot be renamed.
func (p *plan) checkRivals(d *decl) *conflict {
	for _, b := range p.rivals(d) {
		if p.kept[b] && (b.isTestMain() || p.base.extends(b)) {
			return conflictf(d, "needs head's %v, while %s needs base's", b, p.user(b))
		}
	}
	return nil
}

// user names a benchmark that is left behind and needs base's b.
func (p *plan) user(b *decl) string {
	needs := func(name string) bool { return closure(p.base.benchmarks[name]...)[b] }
	return cmp.Or(p.leftBehind(needs), "other code")
}

// leftBehind names the first benchmark of base's that matches and is not grafted, or returns "".
func (p *plan) leftBehind(matches func(name string) bool) string {
	for _, name := range slices.Sorted(maps.Keys(p.base.benchmarks)) {
		if !p.grafted[name] && matches(name) {
			return name
		}
	}
	return ""
}

// checkRegistrations finds a flag or the like that would be registered twice.
func (p *plan) checkRegistrations(d *decl) *conflict {
	for _, e := range d.setupEffects {
		for _, b := range p.base.decls {
			if e.registration && !p.dropped[b] && !p.shared[b] && slices.Contains(b.setupEffects, e) {
				return conflictf(d, "%v would repeat a registration that %s needs from base", d, p.user(b))
			}
		}
	}
	return nil
}

// checkSettings finds a setting that the plan adds or removes for the whole
// process, while a benchmark that must run as in base is left in it.
func (p *plan) checkSettings() *conflict {
	bystander := p.leftBehind(func(name string) bool { return !alike(p.versions(name)) })
	if bystander == "" {
		return nil
	}
	before, after := set[effect]{}, set[effect]{}
	for _, b := range p.base.decls {
		for _, e := range b.setupEffects {
			before[e], after[e] = true, after[e] || !p.dropped[b]
		}
	}
	for h := range p.copied {
		for _, e := range h.setupEffects {
			after[e] = true
		}
	}
	for _, d := range slices.Concat(p.head.decls, p.base.decls) {
		if !p.copied[d] && !(p.dropped[d] && p.displaced[d]) {
			continue
		}
		for _, e := range d.setupEffects {
			if !e.registration && before[e] != after[e] {
				return conflictf(d, "%v changes a setting that %s would see too", d, bystander)
			}
		}
	}
	return nil
}
