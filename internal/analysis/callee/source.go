// Package callee says what a call costs and what it does: whether the compiler
// inlines it, whether it has any effect but its result, and whether an argument
// sets the size of its work.
package callee

import (
	"go/ast"
	"go/token"
	"go/types"
)

// A Source is one package, read from its source. It may hold the files of the
// package's external tests too.
type Source struct {
	Fset  *token.FileSet
	Files []*ast.File
	Types *types.Package
	Info  *types.Info

	// Imported returns what is known of a function of another package.
	Imported func(*types.Func) Summary

	decls     map[types.Object]*ast.FuncDecl
	summaries map[*types.Func]Summary
}

// A Summary is what a caller needs to know of a function. The zero Summary
// promises nothing.
type Summary struct {
	// Vanishes is true if the compiler inlines the function, and leaves next to
	// nothing of it when its result is unused.
	Vanishes bool

	// Folds is true if, besides, the compiler works out the result for constant
	// arguments: it has no loop, and reads no memory.
	Folds bool

	Loops bool // of one that vanishes
	Cost  int  // of one that vanishes, as the compiler's inliner counts it

	// Sizes are the parameters, the receiver first, that bound a loop, a
	// recursion or an allocation, and Sorts those that are sorted in place.
	Sizes, Sorts []int

	NeverFails bool // it returns an error, and that is always nil
}

// AFact lets a Summary pass from one package's analysis to another's.
func (*Summary) AFact() {}

// Empty reports whether s promises nothing.
func (s Summary) Empty() bool { return !s.Vanishes && !s.NeverFails && len(s.Sizes)+len(s.Sorts) == 0 }

// Functions returns the declarations of functions and methods in files, in order.
func Functions(files []*ast.File) (functions []*ast.FuncDecl) {
	for _, file := range files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				functions = append(functions, decl)
			}
		}
	}
	return functions
}

// Decl returns the declaration of fn, if it is in this package.
func (s *Source) Decl(fn *types.Func) *ast.FuncDecl {
	if fn == nil {
		return nil
	}
	if s.decls == nil {
		s.decls, s.summaries = make(map[types.Object]*ast.FuncDecl), make(map[*types.Func]Summary)
		for _, decl := range Functions(s.Files) {
			s.decls[s.Info.Defs[decl.Name]] = decl
		}
	}
	return s.decls[fn.Origin()]
}

// SummariseAll returns the summary of each function of the package. Once it has,
// s no longer changes, and may be used by several goroutines.
func (s *Source) SummariseAll() map[*types.Func]Summary {
	for _, decl := range Functions(s.Files) {
		fn, _ := s.Info.Defs[decl.Name].(*types.Func)
		s.Of(fn)
	}
	return s.summaries
}

// Of returns the summary of fn, which may be nil or of any package.
func (s *Source) Of(fn *types.Func) Summary {
	if fn == nil || fn.Pkg() == nil {
		return Summary{}
	}
	fn = fn.Origin()
	if summary, ok := intrinsic(fn); ok {
		return summary
	}
	decl := s.Decl(fn)
	if decl == nil && fn.Pkg() != s.Types {
		return s.Imported(fn)
	}
	summary, known := s.summaries[fn]
	if known || decl == nil {
		return summary
	}
	s.summaries[fn] = summary // what a recursive call finds
	if decl.Body != nil {
		summary = s.inlined(decl, decl.Doc, fn.Signature(), decl.Body)
		s.summariseWork(&summary, fn, decl.Body)
	}
	s.summaries[fn] = summary
	return summary
}

// OfLiteral returns the summary of a literal that is called by the name of the
// local variable that holds it.
func (s *Source) OfLiteral(literal *ast.FuncLit) Summary {
	return s.inlined(literal, nil, s.Info.TypeOf(literal).(*types.Signature), literal.Body)
}
