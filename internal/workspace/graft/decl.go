package graft

import (
	"go/ast"
	"iter"
	"maps"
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

	digest string  // equal for declarations that differ only in comments and formatting
	needs  []*decl // on the same side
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
	seen := set[*decl]{}
	for todo := slices.Clone(roots); len(todo) > 0; todo = todo[1:] {
		if d := todo[0]; !seen[d] {
			seen[d] = true
			todo = append(todo, d.needs...)
		}
	}
	return seen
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

// needsAny reports whether d directly needs one of decls.
func (d *decl) needsAny(decls set[*decl]) bool {
	return slices.ContainsFunc(d.needs, func(n *decl) bool { return decls[n] })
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
