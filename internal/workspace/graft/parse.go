package graft

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// A file is a Go source file, split into declarations.
type file struct {
	name     string
	src      []byte
	pkg      string
	external bool      // belongs to the _test package
	syntax   *ast.File // nil if err is set
	err      error     // why it does not parse
	imports  []*importSpec
	decls    []*decl
}

// parseFile splits src into declarations. A file that does not parse becomes
// one declaration, which can be compared and shared but never edited.
func parseFile(name string, src []byte) *file {
	f := &file{name: name, src: src}
	// The parser's own resolution is what tells local names from the rest.
	syntax, err := parser.ParseFile(token.NewFileSet(), name, src, parser.ParseComments)
	f.pkg = syntax.Name.Name
	f.external = strings.HasSuffix(name, "_test.go") && strings.HasSuffix(f.pkg, "_test")
	if err != nil {
		f.err = err
		f.decls = []*decl{f.skim()}
		return f
	}
	f.syntax = syntax
	for _, d := range syntax.Decls {
		switch d := d.(type) {
		case *ast.FuncDecl:
			f.addFunc(d)
		case *ast.GenDecl:
			f.addGroup(d)
		}
	}
	return f
}

func (f *file) span(n ast.Node) span {
	return span{int(n.Pos() - f.syntax.FileStart), int(n.End() - f.syntax.FileStart)}
}

// withSemicolon extends s over an explicit semicolon, which could not stay
// behind on its own.
func (f *file) withSemicolon(s span) span {
	rest := bytes.TrimLeft(f.src[s.end:], " \t\r")
	for bytes.HasPrefix(rest, []byte("/*")) {
		_, rest, _ = bytes.Cut(rest[2:], []byte("*/"))
		rest = bytes.TrimLeft(rest, " \t\r")
	}
	if bytes.HasPrefix(rest, []byte(";")) {
		s.end = len(f.src) - len(rest) + 1
	}
	return s
}

// add records a declaration whose text is outer and whose meaning is node.
func (f *file) add(k kind, outer, node ast.Node, doc *ast.CommentGroup) *decl {
	d := &decl{span: f.withSemicolon(f.span(outer)), file: f, node: node, doc: doc, kind: k}
	if doc != nil {
		d.start = f.span(doc).start
	}
	f.decls = append(f.decls, d)
	return d
}

func (f *file) addFunc(fn *ast.FuncDecl) {
	d := f.add(funcDecl, fn, fn, fn.Doc)
	switch name := fn.Name.Name; {
	case fn.Recv != nil && len(fn.Recv.List) > 0:
		d.kind = methodDecl
		if id := rootIdent(fn.Recv.List[0].Type); id != nil {
			d.recv = id.Name
		}
		d.names = []string{d.recv + "." + name}
	case name == "init":
		d.setup = true
	case name != "_":
		d.names = []string{name}
		d.setup = name == "TestMain"
	}
}

func (f *file) addGroup(g *ast.GenDecl) {
	if g.Tok == token.CONST && ordered(g) {
		d := f.add(constDecl, g, g, g.Doc)
		for _, spec := range g.Specs {
			d.declare(spec.(*ast.ValueSpec).Names...)
		}
		return
	}
	for _, spec := range g.Specs {
		add := func(k kind, doc *ast.CommentGroup) *decl {
			if g.Lparen.IsValid() {
				return f.add(k, spec, spec, doc)
			}
			return f.add(k, g, spec, g.Doc)
		}
		switch spec := spec.(type) {
		case *ast.ImportSpec:
			f.addImport(g, spec)
		case *ast.TypeSpec:
			add(typeDecl, spec.Doc).declare(spec.Name)
		case *ast.ValueSpec:
			if g.Tok == token.CONST {
				add(constDecl, spec.Doc).declare(spec.Names...)
				continue
			}
			d := add(varDecl, spec.Doc)
			d.declare(spec.Names...)
			d.setup = slices.ContainsFunc(spec.Values, func(e ast.Expr) bool {
				_, ok := e.(*ast.CallExpr)
				return ok
			})
		}
	}
}

func (d *decl) declare(names ...*ast.Ident) {
	for _, id := range names {
		if id.Name != "_" {
			d.names = append(d.names, id.Name)
		}
	}
}

// ordered reports whether a constant's value depends on its place in g.
func ordered(g *ast.GenDecl) bool {
	for n := range ast.Preorder(g) {
		switch n := n.(type) {
		case *ast.ValueSpec:
			if len(n.Values) == 0 {
				return true
			}
		case *ast.Ident:
			if n.Name == "iota" {
				return true
			}
		}
	}
	return false
}

// skim guesses from tokens alone what an unparsed file declares and uses.
func (f *file) skim() *decl {
	d := &decl{span: span{0, len(f.src)}, file: f, kind: unparsed, selectors: set[string]{}}
	var (
		depth   int
		keyword token.Token // the latest at top level
		prev    token.Token
	)
	for t := range tokens(f.src) {
		switch t.kind {
		case token.LPAREN, token.LBRACE, token.LBRACK:
			depth++
		case token.RPAREN, token.RBRACE, token.RBRACK:
			depth--
		case token.FUNC, token.TYPE, token.VAR, token.CONST, token.IMPORT:
			if t.offset == 0 || f.src[t.offset-1] == '\n' {
				depth, keyword = 0, t.kind
			}
		case token.IDENT:
			inGroup := depth == 1 && keyword != token.FUNC && (prev == token.LPAREN || prev == token.SEMICOLON)
			if keyword != token.IMPORT && (inGroup || depth == 0 && prev == keyword) && t.text != "_" && t.text != "init" {
				d.names = append(d.names, t.text)
			}
			d.selectors[t.text] = true
			d.refs = append(d.refs, ref{symbol: d.symbol(t.text)})
			if f.external && prev == token.PERIOD {
				d.refs = append(d.refs, ref{symbol: symbol{name: t.text}})
			}
		}
		prev = t.kind
	}
	return d
}

// rootIdent returns the x of x, *x, x.f, x[i] and the like, or nil.
func rootIdent(e ast.Expr) *ast.Ident {
	if e := rootPath(e); len(e) > 0 {
		return e[0]
	}
	return nil
}

// rootPath returns x, f and g for an expression such as (*x.f)[i].g.
func rootPath(e ast.Expr) []*ast.Ident {
	switch e := e.(type) {
	case *ast.Ident:
		return []*ast.Ident{e}
	case *ast.SelectorExpr:
		if path := rootPath(e.X); path != nil {
			return append(path, e.Sel)
		}
	case *ast.StarExpr:
		return rootPath(e.X)
	case *ast.ParenExpr:
		return rootPath(e.X)
	case *ast.IndexExpr:
		return rootPath(e.X)
	case *ast.IndexListExpr:
		return rootPath(e.X)
	case *ast.SliceExpr:
		return rootPath(e.X)
	}
	return nil
}
