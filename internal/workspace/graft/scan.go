package graft

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"

	"github.com/tare/tare/internal/gosource"
)

// A walker collects what one declaration mentions.
type walker struct {
	*decl
	side       *side
	qualifiers map[int]string                 // import paths, by the offsets of the package names that stand for them
	notRefs    set[*ast.Ident]                // package names, and keys that name fields
	written    set[*ast.Ident]                // operands that may be changed
	elided     map[*ast.CompositeLit]ast.Expr // types that an enclosing literal implies
}

// scan fills in d's refs, selectors, imports, loop, effects and digest.
func (s *side) scan(d *decl) {
	if d.kind == unparsed {
		d.digest = gosource.Digest(d.file.Text, nil)
		return
	}
	d.selectors, d.imports = set[string]{}, set[*importSpec]{}
	w := &walker{d, s, map[int]string{}, set[*ast.Ident]{}, set[*ast.Ident]{}, map[*ast.CompositeLit]ast.Expr{}}
	for n := range ast.Preorder(d.node) {
		w.visit(n)
		d.loop |= loopStyleOf(n)
	}
	w.findEffects()
	d.digest = fmt.Sprint(d.file.external, d.kind, w.digestOf(d.node))
	for _, c := range d.directives() {
		d.digest += strings.Join(strings.Fields(c.Text), " ")
	}
}

// digestOf sums up the code of a node. The name of an import does not count, and its path does.
func (w *walker) digestOf(n ast.Node) string {
	part, paths := w.file.span(n), make(map[int]string)
	for offset, path := range w.qualifiers {
		paths[offset-part.start] = path
	}
	return gosource.Digest(w.file.text(part), paths)
}

// visit sees parents before their children, and so can mark identifiers before
// it reaches them.
func (w *walker) visit(n ast.Node) {
	switch n := n.(type) {
	case *ast.Ident:
		if !w.notRefs[n] && w.global(n) {
			w.use(n)
		}
	case *ast.SelectorExpr:
		w.selector(n)
	case *ast.CompositeLit:
		w.literal(n)
	case *ast.InterfaceType:
		for _, m := range n.Methods.List {
			for _, id := range m.Names {
				w.selectors[id.Name] = true
			}
		}
	case *ast.AssignStmt:
		w.write(n.Lhs...)
	case *ast.IncDecStmt:
		w.write(n.X)
	case *ast.SendStmt:
		w.write(n.Chan)
	case *ast.RangeStmt:
		w.write(n.Key, n.Value, n.X)
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			w.write(n.X)
		}
	case *ast.CallExpr:
		if id, ok := n.Fun.(*ast.Ident); !ok || id.Name != "len" && id.Name != "cap" {
			w.write(n.Args...)
		}
		if sel, ok := n.Fun.(*ast.SelectorExpr); ok {
			w.write(sel.X)
		}
	}
}

// global reports whether id is declared outside any function.
func (w *walker) global(id *ast.Ident) bool {
	return w.file.unresolved[id] || id.Obj != nil && id.Obj == w.file.Syntax.Scope.Lookup(id.Name)
}

func (w *walker) write(operands ...ast.Expr) {
	for _, e := range operands {
		for _, id := range rootPath(e) {
			w.written[id] = true
		}
	}
}

func (w *walker) use(id *ast.Ident) {
	sym := w.symbol(id.Name)
	if !w.side.declares(sym) {
		inner := symbol{name: id.Name}
		if w.file.dotSelf != nil && id.IsExported() && w.side.declares(inner) {
			sym, w.imports[w.file.dotSelf] = inner, true
		} else {
			w.useGuessed(id.Name)
		}
	}
	w.refs = append(w.refs, ref{w.file.span(id), sym, w.written[id]})
}

// qualifier returns the import that e names, or nil.
func (w *walker) qualifier(e ast.Expr) *importSpec {
	if id, ok := e.(*ast.Ident); ok && id.Obj == nil {
		return w.file.imported[id.Name]
	}
	return nil
}

func (w *walker) selector(sel *ast.SelectorExpr) {
	imp := w.qualifier(sel.X)
	if imp == nil {
		w.selectors[sel.Sel.Name] = true
		return
	}
	w.notRefs[sel.X.(*ast.Ident)] = true
	w.imports[imp] = true
	w.qualifiers[w.file.span(sel.X).start] = w.side.rebase(imp.path)
	if imp.self {
		w.refs = append(w.refs, ref{w.file.span(sel.Sel), symbol{name: sel.Sel.Name}, w.written[sel.Sel]})
	}
}

// literal tells the keys of lit that name fields from those that are
// expressions.
func (w *walker) literal(lit *ast.CompositeLit) {
	typ := lit.Type
	if typ == nil {
		typ = w.elided[lit]
	}
	var key, elem ast.Expr
	typ = w.underlying(typ)
	switch t := typ.(type) {
	case *ast.MapType:
		key, elem = t.Key, t.Value
	case *ast.ArrayType:
		elem = t.Elt
	}
	_, isStruct := typ.(*ast.StructType)
	imply := func(e, typ ast.Expr) {
		if inner, ok := e.(*ast.CompositeLit); ok {
			w.elided[inner] = typ
		}
	}
	for _, e := range lit.Elts {
		if kv, ok := e.(*ast.KeyValueExpr); ok {
			if id, ok := kv.Key.(*ast.Ident); ok {
				// Of another package's type, only exported fields can be named.
				w.notRefs[id] = isStruct || elem == nil && id.IsExported()
				w.file.unresolved[id] = id.Obj == nil // the parser lists no key
			}
			imply(kv.Key, key)
			e = kv.Value
		}
		imply(e, elem)
	}
}

// underlying follows pointers and type names as far as this package defines
// them.
func (w *walker) underlying(typ ast.Expr) ast.Expr {
	for range 16 { // a cycle does not compile, but does parse
		switch t := typ.(type) {
		case *ast.StarExpr:
			typ = t.X
		case *ast.IndexExpr:
			typ = t.X
		case *ast.IndexListExpr:
			typ = t.X
		case *ast.Ident:
			var node any
			if t.Obj != nil {
				node = t.Obj.Decl
			} else if d := w.side.lookup(w.symbol(t.Name)); d != nil {
				node = d.node
			}
			spec, ok := node.(*ast.TypeSpec)
			if !ok {
				return typ
			}
			typ = spec.Type
		default:
			return typ
		}
	}
	return typ
}
