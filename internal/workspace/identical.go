package workspace

import (
	"bytes"
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/sys/fspath"
	"github.com/tare/tare/internal/workspace/gocmd"
	"github.com/tare/tare/internal/workspace/samecode"
)

// FindIdentical marks the suites that an edit cannot have touched, which need no
// comparing. It must run before anything is grafted.
//
// It errs toward measuring. The sides must differ in nothing but Go files, since a
// build may use others in ways that the go command does not list. The suite must be
// unable to read files or start programs. And some suite must be built from an edited
// file: a run in which nothing seems to differ is a test of the noise, or of something
// unseen.
func (w *Workspace) FindIdentical(ctx context.Context) {
	base := w.Sides[0]
	unlike := func(s *Side) bool {
		return s.root == "" || s.Go != base.Go || !slices.Equal(s.Flags, base.Flags) || !slices.Equal(s.Env, base.Env)
	}
	suites := slices.DeleteFunc(slices.Clone(w.Suites), func(s *Suite) bool { return !w.builds(s) })
	if len(suites) < 2 || w.Single || w.GraftFrom != "" || len(w.Rivals) > 0 || slices.ContainsFunc(w.Sides, unlike) {
		return
	}
	edited := slices.DeleteFunc(w.differences(), func(file string) bool {
		return filepath.Base(file) == "tare.toml" || git.IsLitter(filepath.Base(file))
	})
	if len(edited) == 0 || slices.ContainsFunc(edited, func(file string) bool { return !w.isGoFile(file) }) {
		return
	}
	var identical []*Suite
	touched, inert := false, make(inertness)
	for _, s := range suites {
		if slices.Contains(s.Parts, nil) {
			touched = true
			continue
		}
		p := s.Parts[0]
		dependencies, err := p.Go.Dependencies(ctx, p.Package)
		switch {
		case err != nil || slices.ContainsFunc(dependencies, func(d gocmd.Package) bool { return base.mayUse(d, edited) }):
			touched = true
		case len(s.Unproven) == 0 && inert.of(dependencies):
			identical = append(identical, s)
		}
	}
	for _, s := range identical {
		s.Identical = touched
	}
}

// isGoFile reports whether a relative path is Go source outside testdata, and on no side a link.
func (w *Workspace) isGoFile(file string) bool {
	linked := slices.ContainsFunc(w.Sides, func(s *Side) bool {
		_, err := os.Readlink(filepath.Join(s.root, file))
		return err == nil
	})
	inTestdata := slices.Contains(fspath.Names(file), "testdata")
	return filepath.Ext(file) == ".go" && !inTestdata && !linked
}

// mayUse reports whether a package of a test binary may be built from any of the edited files.
func (s *Side) mayUse(d gocmd.Package, edited []string) bool {
	// A linked folder may be an edited one under another name.
	real, _ := filepath.EvalSymlinks(d.Dir)
	_, inside := s.relative(real)
	if d.Error != nil || inside && real != d.Dir {
		return true
	}
	dir, copied := s.relative(d.Dir)
	if !copied {
		return false
	}
	for _, name := range slices.Concat(d.SourceFiles(), d.TestFiles()) {
		if info, err := os.Lstat(filepath.Join(d.Dir, name)); err != nil || !info.Mode().IsRegular() {
			return true // a link may lead to one
		}
	}
	return slices.ContainsFunc(edited, func(file string) bool {
		return filepath.Dir(file) == dir || len(d.EmbedFiles) > 0 && fspath.Within(dir, file)
	})
}

// RemarkOnCode says so if two revisions of a suite compile to the same code.
func (w *Workspace) RemarkOnCode(s *Suite) {
	built := s.Built()
	if len(built) == 0 || !built[0].Side.isBase() || built[0].Side.commit == nil {
		return
	}
	if len(s.Unproven) > 0 || len(w.Rivals) > 0 || s.Identical {
		return
	}
	for _, p := range built[1:] {
		if samecode.Identical(built[0].Binary.Path, p.Binary.Path) {
			p.Side.SameCode = append(p.Side.SameCode, s.ImportPath)
		}
	}
}

// WarnIfNothingChanged catches an edit to something else, such as a README, for
// which HEAD was compared with itself.
func (w *Workspace) WarnIfNothingChanged() {
	base, head := w.Sides[0], w.Sides[len(w.Sides)-1]
	if w.Base != "" || base.commit == nil || head.commit != nil || base.Commit != head.Commit {
		return
	}
	differs := func(s *Suite) bool {
		return w.builds(s) && !s.Identical && !s.unedited && !slices.Contains(head.SameCode, s.ImportPath)
	}
	if !slices.ContainsFunc(w.Suites, differs) {
		w.Run.Warn("no-code-edited", "the edits in the working tree change no code that these benchmarks are built from",
			"to judge your commits instead, give -head HEAD")
	}
}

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
		plain := p.PlainPath()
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
