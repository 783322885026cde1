// Package benchmodel works out what a benchmark does, without running it.
//
// It reads each benchmark function as an interpreter would, with symbols for
// what it cannot know, and follows calls, closures, methods and iterators within
// the package. The outcome is a tree of steps for each benchmark and
// sub-benchmark, in which every use of a *testing.B names its benchmark, every
// loop has a count in terms of b.N, and every step knows the state of the timer.
//
// The model is an estimate, made for finding mistakes: what it cannot see it
// marks as unknown, and a rule must then keep quiet.
package benchmodel

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tare/tare/internal/analysis/callee"
	"github.com/tare/tare/internal/gosource"
)

// Limits on the work of modelling one benchmark function.
const (
	maxDepth     = 16      // of calls that carry b or a function of the benchmark's
	maxWorkDepth = 4       // of other calls, which are mostly into the code under test
	maxWorkSize  = 1500    // bytes in the body of a function of the code under test
	workFuel     = 600     // expressions read for one call into it
	totalFuel    = 12_000  // after this many in all, it is no longer read
	tableFuel    = 40_000  // nor, after this many, are more rows of a table
	lastFuel     = 200_000 // nor, after this many, is anything
	maxUnrolled  = 24      // rows of a table of sub-benchmarks that are read one by one
	maxEntries   = 48      // elements of a literal that are read
	maxChoices   = 24      // objects that one value may be
	maxReach     = 64      // objects found from the arguments of a call
)

// A Package is the benchmarks of one package.
type Package struct {
	*callee.Source
	Benchmarks []*Benchmark // each before its sub-benchmarks

	assigned map[types.Object]bool // package variables that some code changes
	read     map[types.Object]bool // package variables and fields of type error that some code reads
}

// A Benchmark is one *testing.B: a benchmark function, or a sub-benchmark.
type Benchmark struct {
	Package  *Package
	Decl     *ast.FuncDecl // the benchmark function, also of a sub-benchmark
	Name     string        // as given to b.Run, if that is known
	Parent   *Benchmark
	Run      *Step // the parent's call of b.Run
	Children []*Benchmark
	Func     ast.Node // the literal or declaration that is its body; nil if unseen
	Root     *Step

	// Measured are the outermost loops whose time makes up the result.
	Measured []*Step

	count    *Cell
	examined map[*ast.CallExpr]bool
}

// Build models the benchmarks of a package.
func Build(source *callee.Source) *Package {
	p := &Package{Source: source}
	for _, decl := range callee.Functions(source.Files) {
		if p.isBenchmark(decl) {
			p.model(decl)
		}
	}
	return p
}

func (p *Package) isBenchmark(decl *ast.FuncDecl) bool {
	rest, ok := strings.CutPrefix(decl.Name.Name, "Benchmark")
	if first, _ := utf8.DecodeRuneInString(rest); !ok || unicode.IsLower(first) || decl.Recv != nil || decl.Body == nil || !p.inTest(decl) {
		return false
	}
	fn, ok := p.Info.Defs[decl.Name].(*types.Func)
	return ok && fn.Signature().Params().Len() == 1 && TypeName(fn.Signature().Params().At(0).Type()) == "testing.B"
}

// inTest reports whether a node or an object is in a test file.
func (p *Package) inTest(at interface{ Pos() token.Pos }) bool {
	file := p.Fset.File(at.Pos())
	return file != nil && strings.HasSuffix(file.Name(), "_test.go")
}

func (p *Package) model(decl *ast.FuncDecl) {
	if p.assigned == nil {
		p.surveyVariables()
	}
	in := &interpreter{
		Package:  p,
		frame:    &frame{own: true, harness: true},
		tests:    new(Object),
		globals:  make(map[types.Object]*Cell),
		examined: make(map[*ast.CallExpr]bool),
	}
	first := len(p.Benchmarks)
	body := &function{object: p.Info.Defs[decl.Name].(*types.Func)}
	in.benchmark(&Benchmark{Decl: decl}, Value{Object: &Object{function: body}})
	for _, b := range p.Benchmarks[first:] {
		b.followTimer()
		b.findMeasured()
	}
}

// surveyVariables notes which package variables are changed after their
// declaration, and which are read.
func (p *Package) surveyVariables() {
	p.assigned, p.read = make(map[types.Object]bool), make(map[types.Object]bool)
	targets := make(map[*ast.Ident]bool)
	change := func(e ast.Expr) {
		if id := gosource.Root(e); id != nil {
			p.assigned[p.Info.Uses[id]] = true
		}
	}
	for _, file := range p.Files {
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.AssignStmt:
				for _, e := range n.Lhs {
					change(e)
					if id, ok := e.(*ast.Ident); ok {
						targets[id] = true
					} else if field, ok := e.(*ast.SelectorExpr); ok {
						targets[field.Sel] = true
					}
				}
			case *ast.IncDecStmt:
				change(n.X)
			case *ast.UnaryExpr:
				if n.Op == token.AND {
					change(n.X)
				}
			case *ast.Ident:
				if v, ok := p.Info.Uses[n].(*types.Var); ok && (v.Kind() == types.PackageVar || v.IsField()) && IsError(v.Type()) && !targets[n] {
					p.read[v] = true
				}
			}
		}
	}
}

// Path returns the name of a sub-benchmark beneath its function, as go test spells
// it. If part of that is unknown, it returns what comes before.
func (b *Benchmark) Path() string {
	var names []string
	for at := b; at.Parent != nil; at = at.Parent {
		names = slices.Insert(names, 0, at.Name)
		if at.Name == "" || strings.ContainsFunc(at.Name, func(r rune) bool { return !unicode.IsPrint(r) }) {
			names = nil
		}
	}
	return strings.ReplaceAll(strings.Join(names, "/"), " ", "_")
}

// SizedByN reports whether b makes or fills something whose size depends on b.N.
func (b *Benchmark) SizedByN() bool {
	return b.Root.Has(func(s *Step) bool {
		return s.Kind == Bulk && s.Value.Num.DependsOnN() || s.Kind == Repeat && s.Loop.Style == ByN && b.InMeasured(s) == nil && !slices.Contains(b.Measured, s) ||
			s.Kind == Call && !s.Followed && b.InMeasured(s) == nil && slices.ContainsFunc(s.Args, func(v Value) bool { return v.Num.GrowsWithN() })
	})
}

// Does returns the first step that calls one of these methods of b, or nil.
func (b *Benchmark) Does(methods ...string) *Step {
	return b.Root.Find(func(s *Step) bool { return s.Bench == b && s.Calls(methods...) })
}

// Loops returns the loops that b.Loop drives.
func (b *Benchmark) Loops() []*Step {
	return b.Root.All(func(s *Step) bool { return s.Kind == Repeat && s.Loop.Style == ByLoop && s.Loop.Bench == b })
}

// Escapes reports whether b goes to unseen code that may run its loop or work
// its timer.
func (b *Benchmark) Escapes() bool {
	return b.Root.Has(func(s *Step) bool { return s.Kind == Escape && s.Bench == b })
}

// Leaf reports whether b is measured, which it is unless it has sub-benchmarks.
func (b *Benchmark) Leaf() bool { return len(b.Children) == 0 }

// Examined reports whether anything looks at the error that call returns.
func (b *Benchmark) Examined(call *ast.CallExpr) bool { return b.examined[call] }

// InMeasured returns the measured loop that holds s, or nil.
func (b *Benchmark) InMeasured(s *Step) *Step {
	if i := slices.IndexFunc(b.Measured, func(loop *Step) bool { return loop.Holds(s) }); i >= 0 {
		return b.Measured[i]
	}
	return nil
}

// Release returns the minor version of the Go that builds the package, such as
// 26, as far as package testing shows it. It is never less than 22.
func (b *Benchmark) Release() int {
	t := b.Package.Info.Defs[b.Decl.Name].(*types.Func).Signature().Params().At(0).Type()
	switch {
	case hasMethod(t, "ArtifactDir"):
		return 26
	case hasMethod(t, "Attr"):
		return 25
	case hasMethod(t, "Loop"):
		return 24
	}
	return 22
}
