package graft

import (
	"go/ast"
	"go/token"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
)

// A set holds the keys that map to true.
type set[T comparable] map[T]bool

// A symbol is a package-level name, or a method written "Type.Method".
type symbol struct {
	external bool // in the _test package
	name     string
}

// A span is a range of byte offsets in a file.
type span struct{ start, end int }

// A ref is a use or the declaration of a name that is not local to a function.
type ref struct {
	span
	symbol
	written bool // may be changed through this use
}

type kind int

const (
	funcDecl kind = iota
	methodDecl
	typeDecl
	varDecl
	constDecl
	unparsed // a whole file that go/parser rejects
)

// A decl is the smallest piece of a file that can be copied or removed: a
// function, a method, one spec, or a group of constants that depend on their
// order.
type decl struct {
	span // includes the doc comment
	file *file
	node ast.Node
	doc  *ast.CommentGroup
	kind kind

	names []string // what it declares, apart from blanks and init
	recv  string   // a method's receiver type
	setup bool     // runs before any benchmark: init, TestMain, or a variable set by a call

	refs      []ref
	selectors set[string] // names that may be methods
	imports   set[*importSpec]
	embeds    []embedding
	effects   []effect
	loop      loopStyle

	digest       string   // equal for declarations that differ only in comments and formatting
	needs        []*decl  // on the same side
	setupEffects []effect // if it is set-up, its effects and those of the functions that it calls
}

func (d *decl) symbol(name string) symbol { return symbol{d.file.external, name} }

// String names d in a Reason.
func (d *decl) String() string {
	if len(d.names) == 0 || d.kind == unparsed {
		return "the set-up in " + d.file.Path
	}
	return d.names[0]
}

// method returns a method's name without its receiver.
func (d *decl) method() string { return strings.TrimPrefix(d.names[0], d.recv+".") }

func (d *decl) isTestMain() bool { return d.kind == funcDecl && slices.Contains(d.names, "TestMain") }

// benchmarks returns the benchmark functions that d declares.
func (d *decl) benchmarks() []string {
	if d.kind != funcDecl && d.kind != unparsed {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.names), func(name string) bool { return !gosource.IsBenchmark(name) })
}

// closure returns the roots and all that they need.
func closure(roots ...*decl) set[*decl] {
	return gosource.Reach(roots, func(d *decl) []*decl { return d.needs })
}

// alike reports whether two closures hold the same code.
func alike(a, b set[*decl]) bool { return maps.Equal(digests(maps.Keys(a)), digests(maps.Keys(b))) }

func digests(decls iter.Seq[*decl]) set[string] {
	s := set[string]{}
	for d := range decls {
		s[d.digest] = true
	}
	return s
}

// directives returns the comments of d that instruct the compiler.
func (d *decl) directives() []*ast.Comment {
	if d.doc == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.doc.List), func(c *ast.Comment) bool {
		return !strings.HasPrefix(c.Text, "//go:") || strings.HasPrefix(c.Text, "//go:generate")
	})
}

// A file is a Go source file, split into declarations. Its path is its base name.
type file struct {
	*gosource.File
	pkg      string
	external bool // belongs to the _test package
	imports  []*importSpec
	decls    []*decl

	unresolved set[*ast.Ident]        // uses of names that the file does not declare
	imported   map[string]*importSpec // by the name that the file gives it
	dotSelf    *importSpec            // a dot import of the package under test, if any
}

// readFile splits a file into declarations. One that does not parse becomes a
// single declaration, which can be compared and shared but never edited.
func readFile(dir, name string) (*file, error) {
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	f := &file{File: gosource.Parse(name, content), unresolved: set[*ast.Ident]{}, imported: map[string]*importSpec{}}
	f.pkg = f.Syntax.Name.Name
	f.external = strings.HasSuffix(name, "_test.go") && strings.HasSuffix(f.pkg, "_test")
	if f.Err != nil {
		f.decls = []*decl{f.skim()}
		return f, nil
	}
	for _, id := range f.Syntax.Unresolved {
		f.unresolved[id] = true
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

// semicolon matches an explicit semicolon, after any blanks and comments.
var semicolon = regexp.MustCompile(`^([ \t\r]|/\*([^*]|\*+[^*/])*\*+/)*;`)

// withSemicolon extends s over an explicit semicolon, which could not stay
// behind on its own.
func (f *file) withSemicolon(s span) span {
	return span{s.start, s.end + len(semicolon.FindString(f.Text[s.end:]))}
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
