package revert

import (
	"cmp"
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/text/distinct"
)

// A file is a Go file of one side. Its Path is relative to the root.
type file struct {
	*gosource.File
	importPath string
	imports    map[string]string // paths, by the names that the file has for them
	pieces     []*piece
}

// A piece is the least source that can be replaced by itself: a function, a spec, or a
// group of constants whose values depend on their order.
type piece struct {
	file  *file
	decls []*gosource.Decl

	span           // from its doc comment, which may hold directives
	keyword string // that it needs to stand alone, if it is one spec of a group
	digest  string // differs between two pieces that may behave otherwise

	words      map[string]bool // its identifiers, but for those that it declares
	qualifiers []*ast.Ident    // those that name an import
}

// A span is a range of offsets in a file.
type span struct{ start, end int }

func (d *Diff) parse(side int, importPath, path string) *file {
	f := &file{File: gosource.Parse(path, d.read(side, path)), importPath: importPath, imports: make(map[string]string)}
	for _, spec := range f.Syntax.Imports {
		f.imports[d.importName(side, spec)] = pathOf(spec)
	}
	for _, decls := range distinct.Group(f.Decls, unitOf) {
		f.pieces = append(f.pieces, f.newPiece(decls))
	}
	return f
}

func pathOf(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value) // the file compiles
	return path
}

// importName returns what a side's file calls an import.
func (d *Diff) importName(side int, spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	if p := d.packages[side][pathOf(spec)]; p != nil {
		return p.Name
	}
	return path.Base(pathOf(spec))
}

// unitOf returns the syntax of the piece that holds a declaration.
func unitOf(decl *gosource.Decl) ast.Node {
	if decl.Group != nil && (!decl.Group.Lparen.IsValid() || ordered(decl.Group)) {
		return decl.Group
	}
	return decl.Node
}

// ordered reports whether a group has constants that use iota, or repeat the one before.
func ordered(group *ast.GenDecl) bool {
	for n := range ast.Preorder(group) {
		spec, isSpec := n.(*ast.ValueSpec)
		id, isName := n.(*ast.Ident)
		if group.Tok == token.CONST && (isSpec && len(spec.Values) == 0 || isName && id.Name == "iota") {
			return true
		}
	}
	return false
}

// semicolon matches one that ends a spec in a group.
var semicolon = regexp.MustCompile(`^[ \t]*;`)

func (f *file) newPiece(decls []*gosource.Decl) *piece {
	unit := unitOf(decls[0])
	p := &piece{file: f, decls: decls, span: span{f.Offset(unit.Pos()), f.Offset(unit.End())}, words: make(map[string]bool)}
	if group := decls[0].Group; group != nil && unit != group {
		p.keyword = group.Tok.String()
		p.end += len(semicolon.FindString(f.Text[p.end:]))
	}

	var directives string
	if doc := docOf(unit); doc != nil {
		p.start = f.Offset(doc.Pos())
		for _, comment := range doc.List {
			if _, ok := ast.ParseDirective(comment.Pos(), comment.Text); ok {
				directives += comment.Text
			}
		}
	}
	// The same words mean something else if their import has another path.
	paths := make(map[int]string)
	for n := range ast.Preorder(unit) {
		if id, ok := n.(*ast.Ident); ok && (id.Obj == nil || id.Obj.Pos() < unit.Pos() || id.Obj.Pos() >= unit.End()) {
			p.words[id.Name] = true
		}
		if id := f.qualifier(n); id != nil {
			p.qualifiers = append(p.qualifiers, id)
			paths[f.Offset(id.Pos())-p.start] = f.imports[id.Name]
		}
	}
	p.digest = directives + gosource.Digest(f.Text[p.start:p.end], paths) + decls[0].Kind.String()
	return p
}

func docOf(unit ast.Node) *ast.CommentGroup {
	switch unit := unit.(type) {
	case *ast.FuncDecl:
		return unit.Doc
	case *ast.GenDecl:
		return unit.Doc
	case *ast.ValueSpec:
		return unit.Doc
	}
	return nil
}

// qualifier returns the name of the import that a node selects from, if it does.
func (f *file) qualifier(n ast.Node) *ast.Ident {
	selector, ok := n.(*ast.SelectorExpr)
	if !ok {
		return nil
	}
	id, ok := selector.X.(*ast.Ident)
	if !ok || id.Obj != nil || f.imports[id.Name] == "" {
		return nil
	}
	return id
}

func (p *piece) placeOf(decl *gosource.Decl) Place {
	return Place{Name: p.file.importPath + "." + decl.Name, File: p.file.Path, Line: decl.First}
}

// sameC reports whether a file of cgo has the same C on both sides, or is on only one.
func (d *Diff) sameC(path string) bool {
	then, now := d.read(base, path), d.read(head, path)
	return then == nil || now == nil || preamble(gosource.Parse(path, then)) == preamble(gosource.Parse(path, now))
}

// preamble returns the comments that a file has on its imports of C.
func preamble(f *gosource.File) (text string) {
	var group *ast.GenDecl
	for n := range ast.Preorder(f.Syntax) {
		switch n := n.(type) {
		case *ast.GenDecl:
			group = n
		case *ast.ImportSpec:
			doc := cmp.Or(n.Doc, group.Doc)
			if pathOf(n) == "C" && doc != nil {
				text += f.Text[f.Offset(doc.Pos()):f.Offset(doc.End())]
			}
		}
	}
	return text
}

// sharesName reports whether two pieces of one package are versions of the same declaration.
// Names that may repeat are told apart by their files.
func (p *piece) sharesName(other *piece) bool {
	for _, decl := range p.decls {
		if decl.Name == "_" && decl.Kind == token.CONST {
			continue
		}
		repeats := decl.Name == "init" || decl.Name == "_"
		named := func(o *gosource.Decl) bool { return o.Name == decl.Name }
		if slices.ContainsFunc(other.decls, named) && (!repeats || p.file.Path == other.file.Path) {
			return true
		}
	}
	return false
}

// mentions reports whether p has a word that may name one of another piece's declarations.
func (p *piece) mentions(other *piece) bool {
	return slices.ContainsFunc(other.decls, func(decl *gosource.Decl) bool {
		visible := p.file.importPath == other.file.importPath || token.IsExported(decl.Ident)
		declares := p.decls[0].Kind == token.FUNC && p.decls[0].Ident == decl.Ident
		return p.words[decl.Ident] && visible && !declares && decl.Ident != "_"
	})
}

// hasMethod reports whether p is the type of which another piece is a method.
func (p *piece) hasMethod(other *piece) bool {
	return p.file.importPath == other.file.importPath && p.decls[0].Kind == token.TYPE && p.decls[0].Name == other.decls[0].Receiver
}

// shape returns what other declarations can know of p: all of it, but for the body of a function.
func (p *piece) shape() string {
	function, ok := p.decls[0].Node.(*ast.FuncDecl)
	if !ok {
		return p.digest
	}
	return gosource.Digest(p.file.Text[p.file.Offset(function.Pos()):p.file.Offset(function.Type.End())], nil)
}
