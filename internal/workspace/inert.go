package workspace

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tare/tare/internal/workspace/gocmd"
)

// A package is inert if no use of it can start a program, read a file of the repository
// or talk to something that could. The standard library reaches the system through
// package syscall, so one of its packages is inert if all that it imports are, or if it
// is known to keep what they do to itself.

// sealed lists the standard packages that use the system only for ends of their own,
// such as the clock, standard output and random numbers.
var sealed = []string{
	"runtime", "runtime/debug", "runtime/pprof", "runtime/trace", "time", "fmt", "log", "log/slog", "flag",
	"testing", "testing/internal/testdeps", "testing/quick", "crypto/rand", "crypto/internal/sysrand",
	"crypto/internal/fips140/check",
}

// harmless lists the names that do neither, in packages of which others do.
var harmless = map[string][]string{
	"os":            {"Exit", "Getenv", "LookupEnv", "Stderr", "Stdout", "ErrNotExist", "ErrExist", "FileMode", "Getpid"},
	"path/filepath": {"Base", "Clean", "Dir", "Ext", "FromSlash", "Join", "Match", "Rel", "Separator", "Split", "ToSlash"},
	"io/ioutil":     {"Discard", "NopCloser", "ReadAll"},
}

// An inertness judges the packages of test binaries, and remembers its answers.
type inertness map[string]bool

// of reports whether all the code in a test binary, the standard library aside, is
// provably inert. In doubt it is not.
func (known inertness) of(dependencies []gocmd.Package) bool {
	byPath := make(map[string]gocmd.Package)
	for _, d := range dependencies {
		byPath[d.ImportPath] = d
	}
	var inert func(importPath string) bool
	inert = func(importPath string) bool {
		answer, ok := known[importPath]
		if ok {
			return answer
		}
		p, listed := byPath[importPath]
		plain := plainPath(p)
		switch {
		case !listed || p.Error != nil:
		case p.Standard && slices.Contains(sealed, plain):
			answer = true
		case p.Standard && (plain == "syscall" || plain == "plugin" || len(p.CgoFiles) > 0):
		case p.Standard:
			answer = !slices.ContainsFunc(p.Imports, func(path string) bool { return !inert(path) })
		default:
			answer = len(p.NativeFiles()) == 0 && usesOnlyHarmless(p) &&
				!slices.ContainsFunc(p.Imports, func(path string) bool { return harmless[path] == nil && !inert(path) })
		}
		known[importPath] = answer
		return answer
	}
	return !slices.ContainsFunc(dependencies, func(d gocmd.Package) bool {
		// A standard package is judged by who imports it, unless its own tests are in the binary.
		return d.Standard && len(d.BuildFiles()) > len(d.SourceFiles()) || !d.Standard && !inert(d.ImportPath)
	})
}

// usesOnlyHarmless reports whether p keeps to the harmless names, and to what it imports.
func usesOnlyHarmless(p gocmd.Package) bool {
	if !slices.ContainsFunc(p.Imports, func(path string) bool { return harmless[path] != nil || path == "unsafe" }) {
		return true
	}
	for _, name := range p.GoFiles {
		source, err := os.ReadFile(filepath.Join(p.Dir, name))
		if err != nil || bytes.Contains(source, []byte("//go:linkname")) {
			return false
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		if err != nil || !keepsToHarmless(file) {
			return false
		}
	}
	return true
}

func keepsToHarmless(file *ast.File) bool {
	allowed := make(map[string][]string) // by the name that the file gives the package
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(importPath)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if harmless[importPath] != nil {
			allowed[name] = harmless[importPath]
		}
	}
	if allowed["."] != nil {
		return false
	}
	for node := range ast.Preorder(file) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		id, ok := selector.X.(*ast.Ident)
		if ok && allowed[id.Name] != nil && !slices.Contains(allowed[id.Name], selector.Sel.Name) {
			return false
		}
	}
	return true
}
