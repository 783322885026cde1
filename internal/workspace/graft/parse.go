package graft

import (
	"go/ast"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
)

// A file is a Go source file, split into declarations. Its path is its base name.
type file struct {
	*gosource.File
	pkg      string
	external bool // belongs to the _test package
	imports  []*importSpec
	decls    []*decl
}

// readFile splits a file into declarations. One that does not parse becomes a
// single declaration, which can be compared and shared but never edited.
func readFile(dir, name string) (*file, error) {
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	f := &file{File: gosource.Parse(name, content)}
	f.pkg = f.Syntax.Name.Name
	f.external = strings.HasSuffix(name, "_test.go") && strings.HasSuffix(f.pkg, "_test")
	if f.Err != nil {
		f.decls = []*decl{f.skim()}
		return f, nil
	}
	f.addImports()
	var d *decl
	for _, source := range f.Decls {
		if d == nil || d.node != source.Node && d.node != source.Group {
			d = f.newDecl(source)
			f.decls = append(f.decls, d)
		}
		if d.kind == methodDecl {
			d.names = []string{d.recv + "." + source.Ident}
		} else if source.Ident != "_" && (source.Ident != "init" || d.kind != funcDecl) {
			d.names = append(d.names, source.Ident)
		}
	}
	return f, nil
}

func (f *file) span(n ast.Node) span { return span{f.Offset(n.Pos()), f.Offset(n.End())} }

func (f *file) text(s span) string { return f.Text[s.start:s.end] }

// withSemicolon extends s over an explicit semicolon, which could not stay
// behind on its own.
func (f *file) withSemicolon(s span) span {
	const blanks = " \t\r"
	rest := strings.TrimLeft(f.Text[s.end:], blanks)
	for strings.HasPrefix(rest, "/*") {
		_, rest, _ = strings.Cut(rest[2:], "*/")
		rest = strings.TrimLeft(rest, blanks)
	}
	if strings.HasPrefix(rest, ";") {
		s.end = len(f.Text) - len(rest) + 1
	}
	return s
}

// newDecl returns the smallest piece of f that holds source and can be copied or removed.
func (f *file) newDecl(source *gosource.Decl) *decl {
	d := &decl{file: f, node: source.Node, recv: source.Receiver}
	switch node := source.Node.(type) {
	case *ast.FuncDecl:
		d.kind, d.doc = funcDecl, node.Doc
		d.setup = source.Name == "init" || source.Name == "TestMain"
		if node.Recv.NumFields() > 0 {
			d.kind = methodDecl
		}
	case *ast.TypeSpec:
		d.kind, d.doc = typeDecl, node.Doc
	case *ast.ValueSpec:
		d.kind, d.doc = constDecl, node.Doc
		if source.Kind == token.VAR {
			d.kind, d.setup = varDecl, slices.ContainsFunc(node.Values, isCall)
		}
	}
	outer, group := d.node, source.Group
	// An ordered group is taken whole at its first constant, so the rest need not ask.
	if d.kind == constDecl && d.node == group.Specs[0] && ordered(group) {
		d.node = group
	}
	if group != nil && (d.node == group || !group.Lparen.IsValid()) {
		outer, d.doc = group, group.Doc
	}
	d.span = f.withSemicolon(f.span(outer))
	if d.doc != nil {
		d.start = f.span(d.doc).start
	}
	return d
}

func isCall(e ast.Expr) bool {
	_, ok := e.(*ast.CallExpr)
	return ok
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
	d := &decl{span: span{0, len(f.Text)}, file: f, kind: unparsed, selectors: set[string]{}}
	var (
		depth   int
		keyword token.Token // the latest at top level
		prev    token.Token
	)
	for t := range gosource.Tokens(f.Text) {
		switch t.Kind {
		case token.LPAREN, token.LBRACE, token.LBRACK:
			depth++
		case token.RPAREN, token.RBRACE, token.RBRACK:
			depth--
		case token.FUNC, token.TYPE, token.VAR, token.CONST, token.IMPORT:
			if t.Offset == 0 || f.Text[t.Offset-1] == '\n' {
				depth, keyword = 0, t.Kind
			}
		case token.IDENT:
			inGroup := depth == 1 && keyword != token.FUNC && (prev == token.LPAREN || prev == token.SEMICOLON)
			if keyword != token.IMPORT && (inGroup || depth == 0 && prev == keyword) && t.Text != "_" && t.Text != "init" {
				d.names = append(d.names, t.Text)
			}
			d.selectors[t.Text] = true
			d.refs = append(d.refs, ref{symbol: d.symbol(t.Text)})
			if f.external && prev == token.PERIOD {
				d.refs = append(d.refs, ref{symbol: symbol{name: t.Text}})
			}
		}
		prev = t.Kind
	}
	return d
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
