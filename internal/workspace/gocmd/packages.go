package gocmd

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
)

// A Package is what go list says of one.
type Package struct {
	ImportPath string
	Name       string
	Dir        string
	Standard   bool
	Module     *Module
	Error      *struct{ Pos, Err string }
	Imports    []string // known only of Dependencies and Linked

	GoFiles, CgoFiles, CFiles, CXXFiles, HFiles, SFiles, SysoFiles, EmbedFiles []string
	MFiles, FFiles, SwigFiles, SwigCXXFiles                                    []string
	TestGoFiles, XTestGoFiles                                                  []string
}

// A Module is what go list says of a package's.
type Module struct {
	Path, Version, Dir, GoVersion string
	Replace                       *Module
}

// A Compiled is a package of a test binary, which has been compiled.
type Compiled struct {
	Package
	ForTest        string            // the package that it was compiled again to test, if it was
	ImportMap      map[string]string // where an import as written is not the import path
	Export         string            // the file that holds its types
	BuildID        string
	DefaultGODEBUG string // of the generated main package
}

// CompileTest compiles every package in the test binary of p, the generated main package among them.
// One that does not compile has an Error.
func (g *Go) CompileTest(ctx context.Context, p Package) ([]*Compiled, error) {
	return g.compileDependencies(ctx, p, "-test")
}

// CompileMain is CompileTest for the program of a main package.
func (g *Go) CompileMain(ctx context.Context, p Package) ([]*Compiled, error) {
	return g.compileDependencies(ctx, p)
}

func (g *Go) compileDependencies(ctx context.Context, p Package, flags ...string) ([]*Compiled, error) {
	args := append([]string{"-deps", "-export"}, flags...)
	if g.overlay != "" {
		args = append(args, "-overlay", g.overlay)
	}
	return List[*Compiled](ctx, g, packageFields+",Imports,ForTest,ImportMap,Export,BuildID,DefaultGODEBUG", append(args, p.ImportPath)...)
}

// ByPlainPath returns the packages of one binary by their plain import paths. Of one that
// was compiled again for a test, it has that version.
func ByPlainPath(packages []*Compiled) map[string]*Compiled {
	byPath := make(map[string]*Compiled)
	for _, p := range packages {
		if byPath[p.PlainPath()] == nil || p.ForTest != "" {
			byPath[p.PlainPath()] = p
		}
	}
	return byPath
}

// packageFields spares go list the work for the rest.
const packageFields = "-json=ImportPath,Name,Dir,Standard,Module,Error," +
	"GoFiles,CgoFiles,CFiles,CXXFiles,HFiles,SFiles,SysoFiles,EmbedFiles,TestGoFiles,XTestGoFiles," +
	"MFiles,FFiles,SwigFiles,SwigCXXFiles"

// Packages returns the packages that match the patterns. A pattern that names
// no package gives one with an Error and no files.
func (g *Go) Packages(ctx context.Context, patterns ...string) ([]Package, error) {
	return List[Package](ctx, g, packageFields, patterns...)
}

// Dependencies returns every package in the test binaries of packages, in no useful order.
func (g *Go) Dependencies(ctx context.Context, packages ...Package) ([]Package, error) {
	paths := importPaths(packages)
	all, err := List[Package](ctx, g, packageFields+",Imports", slices.Concat([]string{"-deps", "-test"}, paths)...)
	// The generated main package has no source of its own.
	return slices.DeleteFunc(all, func(d Package) bool {
		tested, ok := strings.CutSuffix(d.ImportPath, ".test")
		return ok && slices.Contains(paths, tested)
	}), err
}

// Linked is Dependencies without the tests: packages, and all that they import.
func (g *Go) Linked(ctx context.Context, packages ...Package) ([]Package, error) {
	return List[Package](ctx, g, packageFields+",Imports", append([]string{"-deps"}, importPaths(packages)...)...)
}

// Siblings returns the packages of p's module, with their names, folders and imports.
func (g *Go) Siblings(ctx context.Context, p Package) ([]Package, error) {
	if p.Module == nil {
		return nil, nil
	}
	return List[Package](ctx, g, "-json=ImportPath,Name,Dir,Imports", filepath.Join(p.Module.Dir, "..."))
}

func importPaths(packages []Package) (paths []string) {
	for _, p := range packages {
		paths = append(paths, p.ImportPath)
	}
	return paths
}

// List decodes what go list prints of each package, given a flag -json that names the fields.
func List[P any](ctx context.Context, g *Go, fields string, args ...string) ([]P, error) {
	out, _, err := g.run(ctx, slices.Concat([]string{"list", "-e", fields}, g.Flags, args)...)
	if err != nil {
		return nil, err
	}
	var packages []P
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p P
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("read the output of go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// PlainPath returns p's import path, without the test that it was recompiled for.
func (p Package) PlainPath() string {
	importPath, _, _ := strings.Cut(p.ImportPath, " ")
	return importPath
}

// TestFiles returns the names of p's test files, internal and external.
func (p Package) TestFiles() []string { return slices.Concat(p.TestGoFiles, p.XTestGoFiles) }

// SourceFiles returns the names of the files, tests aside, that p is built from.
func (p Package) SourceFiles() []string {
	return slices.DeleteFunc(p.BuildFiles(), func(name string) bool { return strings.HasSuffix(name, "_test.go") })
}

// BuildFiles returns the names of all the files that p is built from. Among
// Dependencies, those of a package under test include its test files.
func (p Package) BuildFiles() []string {
	return slices.Concat(p.GoFiles, p.EmbedFiles, p.NativeFiles())
}

// NativeFiles returns the names of those that are not pure Go: cgo's, assembly and objects.
func (p Package) NativeFiles() []string {
	return slices.Concat(p.CgoFiles, p.CFiles, p.CXXFiles, p.HFiles, p.SFiles, p.SysoFiles,
		p.MFiles, p.FFiles, p.SwigFiles, p.SwigCXXFiles)
}

// Text joins the content of those of p's named files that can be read.
func (p Package) Text(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, _ := os.ReadFile(filepath.Join(p.Dir, name))
		text.Write(content)
	}
	return text.String()
}

// Benchmarks returns the names of p's top-level benchmarks, without building
// it. It only scans for tokens, so a syntax error hides none.
func (p Package) Benchmarks() ([]string, error) {
	var names []string
	for _, file := range p.TestFiles() {
		source, err := os.ReadFile(filepath.Join(p.Dir, file))
		if err != nil {
			return nil, err
		}
		var previous token.Token
		for t := range gosource.Tokens(string(source)) {
			if previous == token.FUNC && t.Kind == token.IDENT && gosource.IsBenchmark(t.Text) {
				names = append(names, t.Text)
			}
			previous = t.Kind
		}
	}
	return names, nil
}
