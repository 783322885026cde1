package revert

import (
	"cmp"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// A checker type-checks the head with some files changed. It is asked at least once for
// each edit, which is too often to start the compiler.
type checker struct {
	*Diff
	files    *token.FileSet
	parsed   map[string]*ast.File      // the unchanged files, by relative path
	exported map[string]*types.Package // as they were compiled, by import path
}

func newChecker(d *Diff) *checker {
	return &checker{
		Diff: d, files: token.NewFileSet(),
		parsed: make(map[string]*ast.File), exported: map[string]*types.Package{"unsafe": types.Unsafe},
	}
}

// A fault is an error in the types.
type fault struct {
	message, line string
	name          string // of the declaration that holds it, as in a Place
	declaration   string // the text of that
}

// check returns the faults of the first package that has any, given changes as Files returns them.
func (c *checker) check(changed map[string][]byte) []fault {
	checked := make(map[string]*types.Package)
	var faults []fault
	var load func(importPath string) (*types.Package, error)
	load = func(importPath string) (*types.Package, error) {
		p := cmp.Or(c.packages[head][importPath], c.packages[base][importPath])
		switch pkg := cmp.Or(checked[importPath], c.exported[importPath]); {
		case checked[importPath] != nil:
			return pkg, nil
		case p == nil:
			return nil, errors.New("neither side links it")
		case c.affected(p, changed, make(map[string]bool)):
			var found []fault
			checked[importPath], found = c.checkPackage(p, changed, load)
			if len(faults) == 0 {
				faults = found
			}
			return checked[importPath], nil
		case pkg != nil && pkg.Complete():
			return pkg, nil
		}
		return gosource.ReadExport(p.Export, c.files, c.exported, importPath)
	}
	for _, p := range c.sides[head].Packages {
		if len(faults) == 0 && c.affected(p, changed, make(map[string]bool)) {
			_, _ = load(p.PlainPath()) // which fails only for a package that is not affected
		}
	}
	return faults
}

// affected reports whether a package of the repository has a changed file, or imports one that is affected.
func (c *checker) affected(p *gocmd.Compiled, changed map[string][]byte, seen map[string]bool) bool {
	dir, own := c.folderOf(p)
	if !own || seen[p.PlainPath()] {
		return false
	}
	seen[p.PlainPath()] = true
	for name := range changed {
		if filepath.Dir(name) == dir && filepath.Ext(name) == ".go" {
			return true
		}
	}
	return slices.ContainsFunc(p.Imports, func(imported string) bool {
		imported, _, _ = strings.Cut(imported, " ")
		next := cmp.Or(c.packages[head][imported], c.packages[base][imported])
		return next != nil && c.affected(next, changed, seen)
	})
}

func (c *checker) folderOf(p *gocmd.Compiled) (dir string, own bool) {
	if c.packages[head][p.PlainPath()] == nil {
		return c.folder(base, p.PlainPath())
	}
	return c.folder(head, p.PlainPath())
}

// An importer is a function that is a types.Importer.
type importer func(path string) (*types.Package, error)

func (i importer) Import(path string) (*types.Package, error) { return i(path) }

func (c *checker) checkPackage(p *gocmd.Compiled, changed map[string][]byte, load importer) (*types.Package, []fault) {
	dir, _ := c.folderOf(p)
	content := func(name string) []byte {
		if changed[name] != nil {
			return changed[name]
		}
		return c.read(head, name)
	}
	var names []string
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		names = append(names, filepath.Join(dir, name))
	}
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		if filepath.Dir(name) == dir && filepath.Ext(name) == ".go" {
			names = distinct.Append(names, name)
		}
	}
	var files []*ast.File
	for _, name := range names {
		syntax := c.parsed[name]
		if syntax == nil || changed[name] != nil {
			syntax, _ = parser.ParseFile(c.files, name, string(content(name)), parser.SkipObjectResolution)
		}
		if changed[name] == nil {
			c.parsed[name] = syntax
		}
		// A folder may hold two packages, and a file of tare's own is not on the disk.
		if syntax.Name.Name == p.Name {
			files = append(files, syntax)
		}
	}

	var faults []fault
	config := types.Config{Importer: load, FakeImportC: true, Error: func(err error) {
		typed, _ := errors.AsType[types.Error](err)
		at := c.files.PositionFor(typed.Pos, false)
		source := gosource.Parse(at.Filename, content(at.Filename))
		f := fault{message: typed.Msg, line: source.Line(at.Line)}
		if decl := source.At(at.Line); decl != nil {
			f.name, f.declaration = p.PlainPath()+"."+decl.Name, decl.Text
		}
		faults = append(faults, f)
	}}
	pkg, _ := config.Check(p.PlainPath(), c.files, files, nil)
	return pkg, faults
}
