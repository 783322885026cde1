package benchmodel

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/tare/tare/internal/analysis/callee"
	"github.com/tare/tare/internal/result"
)

// NewAnalyzer returns an analyzer whose result is the *Package of a pass. What it
// learns of each exported function goes on to importers as a fact.
func NewAnalyzer() *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:       "benchmodel",
		Doc:        "work out what each benchmark does",
		FactTypes:  []analysis.Fact{new(callee.Summary)},
		ResultType: reflect.TypeFor[*Package](),
		Run:        analyse,
	}
}

func analyse(pass *analysis.Pass) (any, error) {
	source := &callee.Source{Fset: pass.Fset, Files: pass.Files, Types: pass.Pkg, Info: pass.TypesInfo}
	source.Imported = func(fn *types.Func) (summary callee.Summary) {
		pass.ImportObjectFact(fn, &summary)
		return summary
	}
	for fn, summary := range source.SummariseAll() {
		if fn.Exported() && !summary.Empty() {
			pass.ExportObjectFact(fn, &summary)
		}
	}
	p := &Package{Source: source}
	if !slices.ContainsFunc(pass.Files, func(f *ast.File) bool { return p.inTest(f) }) {
		return p, nil
	}
	// The rules run when this pass is over, and its facts may be gone.
	imported := make(map[types.Object]callee.Summary)
	for _, fact := range pass.AllObjectFacts() {
		imported[fact.Object] = *fact.Fact.(*callee.Summary)
	}
	source.Imported = func(fn *types.Func) callee.Summary { return imported[fn] }
	return Build(source), nil
}

// A Finding is one mistake in one benchmark function. The result of a rule's
// analyzer is a []Finding.
type Finding struct {
	result.Diagnostic // its code is the name of the rule

	Site  ast.Node // in the benchmark function
	Cause ast.Node // the same, or in a helper

	Benchmarks []*Benchmark // the function, or those of its sub-benchmarks that it concerns
	Fix        []analysis.TextEdit
	Harmless   bool // Fix cannot change whether a benchmark passes
}

// Ignores reports whether one of some comments has the form
//
//	//tare:ignore rule,rule reason
//
// and names this rule, and whether such a one has the reason, without which it is void.
func Ignores(comments []*ast.Comment, rule string) (named, explained bool) {
	for _, comment := range comments {
		words := strings.Fields(strings.TrimPrefix(comment.Text, "//"))
		if len(words) > 1 && words[0] == "tare:ignore" && slices.Contains(strings.Split(words[1], ","), rule) {
			named, explained = true, explained || len(words) > 2 && words[2] != "//"
		}
	}
	return named, explained
}
