package revert

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/tare/tare/internal/gosource"
)

// A helper is a declaration that one side has for the sake of other edits. It comes and goes with those.

// uses reports whether a side's version of e seems, by its words, to need that of another edit.
// A type needs its methods, if only that side has the type.
func (e *Edit) uses(side int, other *Edit) bool {
	for _, p := range e.pieces[side] {
		for _, used := range other.pieces[side] {
			if e != other && p.mentions(used) || e.oneSided() && p.hasMethod(used) {
				return true
			}
		}
	}
	return false
}

// Helpers returns the names of the declarations that come or go with an edit.
func (d *Diff) Helpers(e *Edit) (names []string) {
	inBase, inHead := d.needed(base, []*Edit{e}), d.needed(head, []*Edit{e})
	for _, other := range d.edits {
		if other.helper && (inBase[other] || inHead[other]) {
			names = append(names, other.Places[0].Name)
		}
	}
	return names
}

// needed returns some edits, and those of one side alone that their versions on that side need.
func (d *Diff) needed(side int, edits []*Edit) map[*Edit]bool {
	return gosource.Reach(edits, func(e *Edit) []*Edit {
		return slices.DeleteFunc(slices.Clone(d.edits), func(other *Edit) bool { return !other.oneSided() || other.implements || !e.uses(side, other) })
	})
}

// mayImplement reports whether an edit is a method that a type of both sides has on only one, and
// that an interface may ask for. It then matters even to code that never names it.
func (d *Diff) mayImplement(e *Edit) bool {
	if !e.oneSided() {
		return false
	}
	p := slices.Concat(e.pieces[:]...)[0]
	method := p.decls[0]
	isType := func(other *Edit) bool {
		return other.oneSided() && slices.ContainsFunc(slices.Concat(other.pieces[:]...), func(t *piece) bool { return t.hasMethod(p) })
	}
	if method.Receiver == "" || slices.ContainsFunc(d.edits, isType) {
		return false
	}
	return token.IsExported(method.Ident) || d.inInterface(p.file.importPath, method.Ident)
}

// inInterface reports whether an interface in head's version of a package mentions a name.
func (d *Diff) inInterface(importPath, name string) bool {
	p := d.packages[head][importPath]
	for _, file := range slices.Concat(p.GoFiles, p.CgoFiles) {
		for n := range ast.Preorder(gosource.Parse(file, []byte(p.Text(file))).Syntax) {
			face, ok := n.(*ast.InterfaceType)
			if ok && slices.ContainsFunc(face.Methods.List, func(m *ast.Field) bool { return len(m.Names) > 0 && m.Names[0].Name == name }) {
				return true
			}
		}
	}
	return false
}
