package revert

import (
	"slices"
	"strings"
	"unicode"
)

// A Group is edits that do not compile apart.
type Group struct {
	Edits []*Edit

	// Users counts the other edits that must be taken back first, though they compile without it:
	// it adds a field that they use, say.
	Users int
}

// Groups divides the edits that are reached into those that can be taken back only together.
// A group also holds the unreached edits that must go with it, such as those of its tests.
func (d *Diff) Groups() (groups []Group) {
	reached := slices.DeleteFunc(d.Edits(), func(e *Edit) bool { return !e.Reached })
	takes := make(map[*Edit][]*Edit)
	for _, e := range reached {
		takes[e] = d.complete([]*Edit{e})
	}
	placed := make(map[*Edit]bool)
	for _, e := range reached {
		if placed[e] {
			continue
		}
		var g Group
		for _, other := range takes[e] {
			if other.Reached && (placed[other] || !slices.Contains(takes[other], e)) {
				g.Users++
				continue
			}
			g.Edits, placed[other] = append(g.Edits, other), true
		}
		groups = append(groups, g)
	}
	return groups
}

// complete returns some edits, followed by the others that must be taken back with them for the code to
// compile. If it cannot tell, it adds none, and leaves the matter to the compiler.
func (d *Diff) complete(edits []*Edit) []*Edit {
	if !slices.ContainsFunc(d.edits, (*Edit).changesShape) {
		return edits
	}
	if d.checker == nil {
		d.checker = newChecker(d)
	}
	all := slices.Clone(edits)
	for {
		faults := d.checker.check(d.Files(all))
		if len(faults) == 0 {
			return all
		}
		more := d.blame(faults, all)
		if len(more) == 0 {
			return edits
		}
		all = append(all, more...)
	}
}

// changesShape reports whether taking an edit back could keep other code from compiling.
func (e *Edit) changesShape() bool {
	if e.oneSided() {
		return !e.helper
	}
	return e.files == nil && e.pieces[base][0].shape() != e.pieces[head][0].shape()
}

// blame returns the edits, of those not yet taken back, that are likeliest to account for some faults.
func (d *Diff) blame(faults []fault, back []*Edit) []*Edit {
	kept := slices.DeleteFunc(d.Edits(), func(e *Edit) bool { return slices.Contains(back, e) })
	holds := func(e *Edit, f fault) bool {
		in := d.needed(head, []*Edit{e})
		return slices.ContainsFunc(d.edits, func(held *Edit) bool {
			return (held == e || held.helper && in[held]) && held.pieces[head] != nil && slices.Contains(held.names(), f.name)
		})
	}
	namedIn := func(text func(fault) string) func(*Edit, fault) bool {
		return func(e *Edit, f fault) bool { return e.changesShape() && e.namedIn(text(f)) }
	}
	for _, accounts := range []func(*Edit, fault) bool{
		holds,
		namedIn(func(f fault) string { return f.message }),
		namedIn(func(f fault) string { return f.line }),
		namedIn(func(f fault) string { return f.declaration }),
		func(e *Edit, _ fault) bool { return e.changesShape() },
	} {
		blamed := slices.DeleteFunc(slices.Clone(kept), func(e *Edit) bool {
			return !slices.ContainsFunc(faults, func(f fault) bool { return accounts(e, f) })
		})
		if len(blamed) > 0 {
			return blamed
		}
	}
	return nil
}

// namedIn reports whether the name of one of an edit's declarations is a word of some text.
func (e *Edit) namedIn(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for _, decl := range e.decls {
		if slices.Contains(words, decl.Ident) {
			return true
		}
	}
	return false
}
