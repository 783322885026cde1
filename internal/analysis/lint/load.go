package lint

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/benchmodel"
	"github.com/tare/tare/internal/analysis/callee"
	"github.com/tare/tare/internal/gosource"
)

// A world is one package read from source, with what it imports. Each has its own,
// since a package with its tests is not the package that others import.
type world struct {
	*loader
	*callee.Source
	packages map[string]*types.Package
	texts    map[string][]byte // of the files that were parsed, by path
	errs     []error
}

func (l *loader) newWorld() *world {
	w := &world{loader: l, packages: map[string]*types.Package{"unsafe": types.Unsafe}, texts: make(map[string][]byte)}
	w.Source = &callee.Source{Fset: token.NewFileSet(), Imported: l.summary, Info: &types.Info{
		Types:      make(map[ast.Expr]types.TypeAndValue),
		Defs:       make(map[*ast.Ident]types.Object),
		Uses:       make(map[*ast.Ident]types.Object),
		Implicits:  make(map[ast.Node]types.Object),
		Selections: make(map[*ast.SelectorExpr]*types.Selection),
		Scopes:     make(map[ast.Node]*types.Scope),
		Instances:  make(map[*ast.Ident]types.Instance),
	}}
	return w
}

// loadWithTests reads a package, its tests and its external tests as one source, so
// that a benchmark can be followed from any of them into the others. It also returns
// the text of each file.
func (l *loader) loadWithTests(p *listed) (*callee.Source, map[string][]byte, error) {
	w := l.newWorld()
	inner, outer := w.parse(p, slices.Concat(p.GoFiles, p.TestGoFiles)), w.parse(p, p.XTestGoFiles)
	if len(w.errs) == 0 && p.ImportPath != "unsafe" {
		w.Types = w.check(p, p.ImportPath, inner)
		order := slices.Clone(w.Info.InitOrder)
		w.check(p, p.ImportPath+"_test", outer)
		w.Info.InitOrder = append(w.Info.InitOrder, order...)
	}
	if len(w.errs) > 0 {
		return nil, nil, fmt.Errorf("%s does not compile:\n%w", p.ImportPath, errors.Join(w.errs[:min(len(w.errs), 10)]...))
	}
	return w.Source, w.texts, nil
}

func (w *world) parse(p *listed, names []string) []*ast.File {
	var files []*ast.File
	for _, name := range names {
		if !filepath.IsAbs(name) {
			name = filepath.Join(p.Dir, name)
		}
		if file, err := w.parseFile(name); err != nil {
			w.errs = append(w.errs, err)
		} else {
			files = append(files, file)
		}
	}
	return files
}

func (w *world) parseFile(path string) (_ *ast.File, err error) {
	text, edited := w.edited[path]
	if !edited {
		if text, err = os.ReadFile(path); err != nil {
			return nil, err
		}
	}
	w.texts[path] = text
	return parser.ParseFile(w.Fset, path, text, parser.ParseComments|parser.SkipObjectResolution)
}

func (w *world) check(p *listed, path string, files []*ast.File) *types.Package {
	config := types.Config{Importer: w, Sizes: w.sizes, Error: func(err error) { w.errs = append(w.errs, err) }}
	if p.Module != nil && p.Module.GoVersion != "" {
		config.GoVersion = "go" + p.Module.GoVersion
	}
	pkg, _ := config.Check(path, w.Fset, files, w.Info) // the errors have been noted
	w.packages[path], w.Files = pkg, append(w.Files, files...)
	return pkg
}

// Import reads a package from its export data.
func (w *world) Import(path string) (*types.Package, error) {
	for _, path := range []string{path, "vendor/" + path, "cmd/vendor/" + path} {
		if pkg := w.packages[path]; pkg != nil && pkg.Complete() {
			return pkg, nil
		}
		if p := w.dependencies[path]; p != nil {
			return gosource.ReadExport(p.Export, w.Fset, w.packages, p.ImportPath)
		}
	}
	return nil, errors.New("go list does not know it")
}

// summary reads the source of a dependency to say what one of its functions does.
// Packages import one another without cycles, so their locks are taken in order.
func (l *loader) summary(fn *types.Func) callee.Summary {
	p := l.dependencies[fn.Pkg().Path()]
	if receiver := fn.Signature().Recv(); p == nil || len(p.CgoFiles) > 0 || receiver != nil && types.IsInterface(receiver.Type()) {
		return callee.Summary{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.source == nil {
		w := l.newWorld()
		files := w.parse(p, p.GoFiles)
		if p.Standard {
			dropLongBodies(files)
		}
		w.Types = w.check(p, p.ImportPath, files)
		p.source = w.Source
	}
	return p.source.Of(counterpart(p.source.Types, fn))
}

// dropLongBodies spares the type checker the functions that are far too long to be
// inlined, which is all that a rule asks of the standard library.
func dropLongBodies(files []*ast.File) {
	for _, decl := range callee.Functions(files) {
		if decl.Body != nil && decl.Body.End()-decl.Body.Pos() > 1000 {
			decl.Body = nil
		}
	}
}

// counterpart returns the function of pkg that fn stands for in export data, or nil.
func counterpart(pkg *types.Package, fn *types.Func) *types.Func {
	found := pkg.Scope().Lookup(fn.Name())
	if receiver := fn.Signature().Recv(); receiver != nil {
		owner := pkg.Scope().Lookup(strings.TrimPrefix(benchmodel.TypeName(receiver.Type()), pkg.Path()+"."))
		if owner == nil {
			return nil
		}
		found, _, _ = types.LookupFieldOrMethod(owner.Type(), true, pkg, fn.Name())
	}
	counterpart, _ := found.(*types.Func)
	return counterpart
}
